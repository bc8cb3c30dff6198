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
  { path: 'designer', title: 'Designer', group: 'Work', load: () => import('./designer/page.js') },
  { path: 'try', title: 'Try', group: 'Work', load: () => import('./pages/try.js') },
  { path: 'components', title: 'Components', group: 'Work', load: () => import('./pages/components.js') },
  { path: 'flows', title: 'Flows', group: 'Work', load: () => import('./pages/flows.js') },
  { path: 'topics', title: 'Topics', group: 'Data', load: () => import('./pages/data/topics.js') },
  { path: 'subscriptions', title: 'Subscriptions', group: 'Data', load: () => import('./pages/data/subscriptions.js') },
  { path: 'spaces', title: 'Tuple spaces', group: 'Data', load: () => import('./pages/data/spaces.js') },
  { path: 'contexts', title: 'Contexts', group: 'Data', load: () => import('./pages/data/contexts.js') },
  { path: 'streams', title: 'Streams', group: 'Data', load: () => import('./pages/data/streams.js') },
  { path: 'sequences', title: 'Sequences', group: 'Data', load: () => import('./pages/data/sequences.js') },
  { path: 'users', title: 'Users', group: 'Access', load: () => import('./pages/users.js') },
  { path: 'rights', title: 'Rights', group: 'Access', load: () => import('./pages/rights.js') },
];
