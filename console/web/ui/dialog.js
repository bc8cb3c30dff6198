/* Modal dialogs. The browser keeps the focus inside, closes them on Escape, and gives the focus back. */
import { h } from './dom.js';
import { valuesOf } from './form.js';
import { complain } from './notice.js';
import { problem } from './parts.js';

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {import('./dom.js').Child} body
 * @property {string} [verb] on the button that submits; without it, the dialog only shows something
 * @property {(values: Record<string, string>) => unknown} [submit] what it throws is shown, and the dialog stays
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 */

/**
 * @param {Dialog} options
 * @returns {Promise<boolean>} once it is closed: whether it was submitted
 */
export function dialog({ title, body, verb, submit, danger, wide }) {
  const trouble = h('div.trouble');
  const close = () => element.close();
  const accept = h('button', { type: 'submit', class: danger ? 'primary danger' : 'primary' }, verb);
  const dismiss = h('button', { type: 'button', onclick: close }, verb ? 'Go back' : 'Close');
  const form = h('form', { class: 'stack' }, h('h2', title), body, trouble, h('footer', dismiss, verb && accept));
  const element = h('dialog', { 'aria-label': title, class: wide && 'wide' }, form);
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (accept.ariaDisabled) return;
    accept.ariaDisabled = 'true';
    try {
      await submit?.(valuesOf(form));
      element.close('submitted');
    } catch (error) {
      if (element.open) trouble.replaceChildren(problem(error));
      else complain(error);
    }
    accept.ariaDisabled = null;
  });
  document.querySelector('main')?.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener('close', () => {
      element.remove();
      // A refresh may have taken away what opened it.
      if (document.activeElement === document.body) document.querySelector('h1')?.focus({ preventScroll: true });
      resolve(element.returnValue === 'submitted');
    });
  });
}

/**
 * Asks before something that cannot be undone.
 * @param {string} title
 * @param {import('./dom.js').Child} consequence
 * @param {string} verb
 */
export function confirm(title, consequence, verb) {
  return dialog({ title, body: h('p', consequence), verb, danger: true });
}
