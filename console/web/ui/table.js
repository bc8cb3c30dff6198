/* Tables, whole or a page at a time. */
import { h, refill } from './dom.js';
import { button, empty } from './parts.js';

/** @typedef {import('./dom.js').Child} Child */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title empty for a column of actions
 * @property {(row: Row) => Child} cell
 * @property {string} [class] of `number` (to the right), `mono`, `wrap` (long text) and `optional` (gone when narrow)
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {Child} [nothing] for no rows: a sentence, or an `empty()`
 */
export function table(columns, rows, nothing = 'Nothing here.') {
  if (rows.length === 0) return typeof nothing === 'string' ? empty(nothing) : h('div', nothing);
  /** @param {Column<Row>} column */
  const classOf = (column) => ({ class: column.title ? column.class : `actions ${column.class ?? ''}` });
  const heads = columns.map((column) => h('th', classOf(column), column.title || h('span.unseen', 'Actions')));
  const lines = rows.map((row) => h('tr', ...columns.map((column) => h('td', classOf(column), column.cell(row)))));
  return h('div.scroller', h('table', h('thead', h('tr', heads)), h('tbody', lines)));
}

/**
 * Nothing is loaded before the first `refresh()`, which suits `page.poll`. `restart()` goes back to the first page.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {(cursor: any) => Promise<{rows: Row[], next?: unknown}>} load gets `undefined`, or an earlier `next`
 * @param {Child} [nothing]
 */
export function pagedTable(columns, load, nothing) {
  const element = h('div.paged');
  /** @type {unknown[]} */
  let cursors = [undefined];
  /** @type {unknown} */
  let following;
  let latest = 0;
  const back = button('Previous', () => show(cursors.slice(0, -1)), 'small');
  const forth = button('Next', () => show([...cursors, following]), 'small');
  const number = h('span.muted');
  const body = h('div');
  const pager = h('div.pager', { hidden: true }, number, back, forth);
  element.append(body, pager);

  /** @param {unknown[]} wanted */
  async function show(wanted) {
    const turn = ++latest;
    const before = cursors;
    cursors = wanted;
    const { rows, next } = await load(wanted.at(-1)).catch((error) => {
      if (turn === latest) cursors = before;
      throw error;
    });
    if (turn !== latest) return;
    following = next;
    const isAlone = wanted.length === 1 && next === undefined;
    const noMore = next === undefined ? 'There are no more.' : 'None so far. Next looks further.';
    refill(body, table(columns, rows, isAlone ? nothing : noMore));
    number.textContent = `Page ${wanted.length}`;
    back.disabled = wanted.length === 1;
    forth.disabled = next === undefined;
    pager.hidden = isAlone;
  }

  return { element, refresh: () => show(cursors), restart: () => show([undefined]) };
}
