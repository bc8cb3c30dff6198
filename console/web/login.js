/* The login form. The server keeps no session: each call carries what is typed here. */
import { send, session } from './api.js';
import { h } from './ui/dom.js';
import { field, input } from './ui/form.js';
import { problem } from './ui/parts.js';

/**
 * @param {HTMLElement} main
 * @param {Error | undefined} refusal what led here, if the visitor should know
 * @param {() => void} entered
 */
export function showLogin(main, refusal, entered) {
  const name = input('user', { autocomplete: 'username', autocapitalize: 'none' });
  const secret = input('password', { type: 'password', autocomplete: 'current-password', required: true });
  const submit = h('button.primary', { type: 'submit' }, 'Log in');
  const trouble = h('div.trouble', refusal && problem(refusal));

  /** @param {Event} event */
  async function logIn(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = 'true';
    session.begin(name.value.trim(), secret.value);
    try {
      await send('ListNodes', {});
      entered();
    } catch (error) {
      session.end();
      trouble.replaceChildren(problem(error));
      secret.select();
    }
    submit.ariaDisabled = null;
  }

  document.title = 'Log in · lather';
  main.replaceChildren(
    h(
      'form.login.card.stack',
      { onsubmit: logIn },
      h('img', { src: 'icon.svg', alt: '' }),
      h('h1', 'Log in to lather'),
      trouble,
      field('User', name),
      field('Password or token', secret, 'With a token, leave the user empty.'),
      submit,
    ),
  );
  name.focus();
}
