/* One visit to a page. */
import { append, h } from './ui/dom.js';
import { empty, problem } from './ui/parts.js';

/**
 * @typedef {object} Page
 * @property {HTMLElement} root empty at first; its children are stacked
 * @property {string[]} path the address's levels after the route's own, decoded: `#/jobs/7` has `['7']`
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal aborted when the visitor leaves
 * @property {(text: string, ...actions: import('./ui/dom.js').Child[]) => void} title replaces the route's
 * @property {(query: Record<string, string>) => void} remember puts a query into the address, and opens nothing
 * @property {(refresh: () => Promise<unknown>, ms?: number) => Promise<() => Promise<void>>} poll runs `refresh` now,
 *   and again after each pause while the page is open and can be seen, until it gives `false`. A first failure is
 *   thrown; later ones show above the page until they pass. It yields a function that refreshes at once.
 */

/**
 * The address of a page: `address(['jobs', id])`, `address(['jobs'], {state: 'failed'})`.
 * @param {(string | number)[]} levels
 * @param {Record<string, string>} [query]
 */
export function address(levels, query = {}) {
  return `#/${levels.map(encodeURIComponent).join('/')}${queryText(query)}`;
}

/** @param {Record<string, string>} query */
function queryText(query) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return text && `?${text}`;
}

/**
 * @param {() => Promise<unknown>} refresh
 * @param {number} pause
 * @param {AbortSignal} signal
 * @param {HTMLElement} trouble
 */
async function poll(refresh, pause, signal, trouble) {
  let timer = 0;
  let goesOn = (await refresh()) !== false;
  let turn = Promise.resolve();
  const schedule = () => {
    clearTimeout(timer);
    if (goesOn && !signal.aborted && !document.hidden) timer = setTimeout(refreshNow, pause);
  };
  const once = async () => {
    try {
      if (!signal.aborted) goesOn = (await refresh()) !== false;
      trouble.replaceChildren();
    } catch (error) {
      if (!trouble.hasChildNodes()) trouble.append(problem(error, 'What you see may be out of date.'));
    }
    schedule();
  };
  const refreshNow = () => (turn = turn.then(once));
  document.addEventListener('visibilitychange', () => (goesOn && !document.hidden ? refreshNow() : schedule()), {
    signal,
  });
  schedule();
  return refreshNow;
}

/**
 * @param {HTMLElement} main
 * @param {import('./routes.js').Route | undefined} route
 * @param {string[]} path
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export async function openPage(main, route, path, query, signal) {
  const heading = h('h1', { tabindex: -1 });
  const actions = h('div.row');
  const trouble = h('div.trouble');
  const root = h('div.stack.page', { 'aria-busy': 'true' });
  const above = route && path.length > 0 && h('a.above', { href: `#/${route.path}` }, route.title);
  main.replaceChildren(h('div.heading', h('div', above, heading), actions), trouble, root);
  scrollTo(0, 0);

  /** @type {Page} */
  const page = {
    root,
    path,
    query,
    signal,
    title(text, ...children) {
      heading.textContent = text;
      actions.replaceChildren();
      append(actions, children);
      if (!signal.aborted) document.title = `${text} · lather`;
    },
    remember(values) {
      if (!signal.aborted) history.replaceState(null, '', (location.hash.split('?')[0] || '#/') + queryText(values));
    },
    poll: (refresh, pause = 2000) => poll(refresh, pause, signal, trouble),
  };
  page.title(route?.title ?? 'No such page');
  try {
    if (route) await (await route.load()).default(page);
    else root.append(empty('The console has no page at this address.', h('a', { href: '#/' }, 'Go to the overview')));
  } catch (error) {
    if (!signal.aborted) root.replaceChildren(problem(error));
  }
  root.ariaBusy = null;
}
