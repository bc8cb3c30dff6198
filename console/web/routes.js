/**
 * @typedef {object} Route
 * @property {string} path the first level of the address, after `#/`
 * @property {string} title
 * @property {string} group its heading in the navigation
 * @property {() => Promise<{default: (page: import('./page.js').Page) => unknown}>} load
 */

/** @type {Route[]} */
export const routes = [
  { path: '', title: 'Overview', group: 'Work', load: () => import('./pages/overview.js') },
];
