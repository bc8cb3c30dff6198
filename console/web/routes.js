/**
 * @typedef {object} Route
 * @property {string} path the first level of the address, after `#/`
 * @property {string} title
 * @property {string} group its heading in the navigation
 * @property {() => Promise<{default: (page: import('./page.js').Page) => unknown}>} load
 */

/** @type {Route[]} */
export const routes = [
  { path: '', title: 'Overview', group: 'Work', load: () => import('./pages/overview/page.js') },
  { path: 'jobs', title: 'Jobs', group: 'Work', load: () => import('./pages/jobs/page.js') },
  { path: 'try', title: 'Try', group: 'Work', load: () => import('./pages/try.js') },
  { path: 'components', title: 'Components', group: 'Work', load: () => import('./pages/components.js') },
  { path: 'flows', title: 'Flows', group: 'Work', load: () => import('./pages/flows.js') },
  { path: 'users', title: 'Users', group: 'Access', load: () => import('./pages/users.js') },
  { path: 'rights', title: 'Rights', group: 'Access', load: () => import('./pages/rights.js') },
];
