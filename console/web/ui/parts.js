/* The small pieces of every page. */
import { h } from './dom.js';
import { sentence } from './format.js';
import { complain } from './notice.js';

/** @typedef {import('./dom.js').Child} Child */

/** @type {Record<string, string>} */
const TONES = {
  good: 'done up serving active open ok current started',
  busy: 'running',
  warn: 'paused draining drained cancelling behind held stopped',
  bad: 'failed failing down error',
};

/**
 * A section with a heading, which may be `[title, ...actions]`.
 * @param {string | [string, ...Child[]]} heading
 * @param {...Child} children
 */
export function card(heading, ...children) {
  const [title, ...actions] = typeof heading === 'string' ? [heading] : heading;
  return h('section.card', { 'aria-label': title }, h('header', h('h2', title), h('div.row', ...actions)), ...children);
}

/**
 * One large figure. Put several into a `div.stats`.
 * @param {string} label
 * @param {Child} value
 * @param {Child} [note]
 */
export function stat(label, value, note) {
  return h('div.stat', h('span', label), h('strong', value), note && h('small', note));
}

/**
 * Labels with their values; a row that has none is left out.
 * @param {[string, Child][]} rows
 */
export function facts(rows) {
  const shown = rows.filter(([, value]) => value || value === 0);
  return h('dl.facts', ...shown.map(([label, value]) => h('div', h('dt', label), h('dd', value))));
}

/**
 * @param {string} text
 * @param {'good' | 'busy' | 'warn' | 'bad' | 'plain'} [tone] the usual states have their own
 */
export function badge(text, tone) {
  const usual = Object.keys(TONES).find((name) => TONES[name].split(' ').includes(text));
  return h('span.badge', { class: tone ?? usual }, text);
}

/**
 * It cannot be pressed again while `action` runs, and shows what that throws as a notice.
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [classes] of primary, danger, quiet and small
 */
export function button(label, action, classes) {
  const element = h('button', { type: 'button', class: classes }, label);
  element.addEventListener('click', async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = 'true';
    // Selected text would hold back the refresh that shows what was done.
    if (getSelection()?.type === 'Range') getSelection()?.removeAllRanges();
    try {
      await action();
    } catch (error) {
      complain(error);
    }
    element.ariaDisabled = null;
  });
  return element;
}

/**
 * @param {string} href see `address` in page.js
 * @param {...Child} children
 */
export function link(href, ...children) {
  return h('a', { href }, ...children);
}

/**
 * Says that there is nothing, and how something would come to be.
 * @param {string} text
 * @param {...Child} hint
 */
export function empty(text, ...hint) {
  return h('div.empty', h('strong', text), hint.length > 0 && h('p', ...hint));
}

/**
 * @param {unknown} error
 * @param {Child} [advice]
 */
export function problem(error, advice) {
  return h('div.problem', { role: 'alert' }, sentence(error), advice && [' ', advice]);
}
