/* Controls, and the bar of filters above a listing. */
import { h } from './dom.js';
import { complain } from './notice.js';

/** @typedef {import('./dom.js').Child} Child */

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  return h('label.field', h('span', label), control, hint && h('small', hint));
}

/**
 * @param {string} name
 * @param {import('./dom.js').Attributes} [attributes]
 */
export function input(name, attributes = {}) {
  return h('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });
}

/**
 * @param {string} name
 * @param {(string | [string, string])[]} options each a value, or a value and its label
 * @param {string | null} [chosen]
 */
export function select(name, options, chosen) {
  const pairs = options.map((option) => (typeof option === 'string' ? [option, option] : option));
  const items = pairs.map(([value, label]) => h('option', { value, selected: value === chosen }, label));
  return h('select', { name }, items);
}

/**
 * The controls' values by name, without the empty ones.
 * @param {HTMLFormElement} form
 */
export function valuesOf(form) {
  return Object.fromEntries([...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
}

/**
 * The lines of a text area that say something.
 * @param {string} [text]
 */
export function linesIn(text = '') {
  return text.split('\n').map((line) => line.trim()).filter(Boolean);
}

/**
 * `search` runs on Enter, and when a choice changes. The page's address keeps the values.
 * @param {import('../page.js').Page} page
 * @param {Child[]} fields
 * @param {(values: Record<string, string>) => Promise<unknown>} search
 */
export function filters(page, fields, search) {
  const form = h('form', { class: 'filters', role: 'search' }, ...fields, h('button', { type: 'submit' }, 'Search'));
  form.addEventListener('change', (event) => event.target instanceof HTMLSelectElement && form.requestSubmit());
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    page.remember(valuesOf(form));
    search(valuesOf(form)).catch(complain);
  });
  return form;
}
