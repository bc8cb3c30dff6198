/* What the pages of the group Data share. */
import { call, Fault } from '../../api.js';
import { address } from '../../page.js';
import { confirm } from '../../ui/dialog.js';
import { h, loadStyles, refill } from '../../ui/dom.js';
import { notify } from '../../ui/notice.js';
import { button, link } from '../../ui/parts.js';
import { pagedTable } from '../../ui/table.js';

/** @typedef {import('../../page.js').Page} Page */
/** @typedef {import('../../ui/dom.js').Child} Child */
/** @typedef {import('../../ui/table.js').Column<any>[]} Columns */

export const PAGE_SIZE = 50;

await loadStyles('pages/data/data.css');

/**
 * The pages of a listing, whose items have the name `item`.
 * @param {string} operation
 * @param {string} item
 * @param {Columns} columns
 * @param {Child} nothing
 * @param {() => object} [request]
 */
export function listing(operation, item, columns, nothing, request = () => ({})) {
  /** @param {string | undefined} after */
  const load = async (after) => {
    const reply = await call(operation, { ...request(), maxCount: PAGE_SIZE, after });
    return { rows: reply[item], next: reply.next };
  };
  return pagedTable(columns, load, nothing);
}

/**
 * A card that the page's title names well enough.
 * @param {...Child} children
 */
export function panel(...children) {
  return h('section.card.listing', ...children);
}

/**
 * Keeps one thing on show, for as long as it exists.
 * @param {Page} page
 * @param {() => Promise<Child>} render
 */
export async function watch(page, render) {
  const view = page.root.appendChild(h('div.stack.watched'));
  return page.poll(async () => {
    try {
      refill(view, await render());
    } catch (error) {
      if (!(error instanceof Fault && error.code === 'NotFound' && view.hasChildNodes())) throw error;
      view.replaceChildren(h('div.problem', { role: 'alert' }, 'It has ended.'));
      return false;
    }
  });
}

/**
 * Long text on one line, cut off where its column ends.
 * @param {...Child} children
 */
export function clipped(...children) {
  return h('span.clipped', ...children);
}

/**
 * Ids that were made at about the same time begin alike, so it is the end that shows.
 * @param {string} id
 */
export function shortId(id) {
  return id.replace(/(?:urn:uuid:)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-(?=[0-9a-f]{12})/, '…');
}

/**
 * @param {string} route
 * @param {string} id
 */
export function idLink(route, id) {
  return h('a', { href: address([route, id]), title: id }, clipped(shortId(id)));
}

/** @param {string} patterns with | between each two */
export function topicLinks(patterns) {
  return patterns.split('|').map((each, index) => [index > 0 && ' | ', link(address(['topics', each.trim()]), each)]);
}

/**
 * A button that asks, ends the thing that the page shows, and goes back to its listing.
 * @param {{verb: string, thing: string, consequence: string, done: string, operation: string, route: string}} ending
 * @param {string} id
 */
export function endButton({ verb, thing, consequence, done, operation, route }, id) {
  const end = async () => {
    if (!(await confirm(`${verb} this ${thing}?`, consequence, verb))) return;
    const here = location.hash;
    await call(operation, { id });
    notify(done);
    if (location.hash === here) location.hash = address([route]);
  };
  return button(verb, end, 'small danger');
}
