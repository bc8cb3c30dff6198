/* Short messages in a corner, which a screen reader speaks. */
import { h } from './dom.js';
import { sentence } from './format.js';

const LIFETIME = 5000;
const MOST = 4;

const notices = document.body.appendChild(h('div.notices', { role: 'status' }));

/**
 * @param {string} text
 * @param {string} tone
 */
function show(text, tone) {
  const dismiss = h('button.quiet.small', { 'aria-label': 'Dismiss', onclick: () => notice.remove() }, '×');
  const notice = h('div.notice', { class: tone }, h('span', text), dismiss);
  if (notices.childElementCount === MOST) notices.firstChild?.remove();
  return notices.appendChild(notice);
}

/** @param {string} text what has been done */
export function notify(text) {
  const notice = show(text, 'good');
  setTimeout(() => notice.remove(), LIFETIME);
}

/**
 * It stays until it is dismissed, or the visitor moves on.
 * @param {string} text what the visitor must not miss
 */
export function warn(text, tone = 'warn') {
  const notice = show(text, tone);
  addEventListener('hashchange', () => notice.remove(), { once: true });
}

/** @param {unknown} error */
export function complain(error) {
  warn(sentence(error), 'bad');
}
