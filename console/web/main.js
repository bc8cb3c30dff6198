/* The console's frame: the navigation, and the page that the address names.
 *
 * A page is a module with a row in routes.js. Its default export takes a Page (page.js), fills `page.root`, and may be
 * async; what it throws is shown in its place. It gets its data by `call` (api.js), and is built of:
 *
 *   ui/dom.js     h('div.card', {onclick}, ...children), svg(), loadStyles()
 *   ui/parts.js   card, stat, facts, badge, button, link, empty, problem
 *   ui/table.js   table, pagedTable
 *   ui/form.js    field, input, select, valuesOf, linesIn, filters
 *   ui/dialog.js  dialog, confirm
 *   ui/notice.js  notify, warn, complain
 *   ui/viewer.js  viewer, for JSON and XML
 *   ui/plot.js    plot
 *   ui/format.js  count, duration, bytes, time
 *
 * Colours are the variables at the top of frame.css; the classes for layout (stack, row, columns, stats) and for text
 * (muted, mono) are there too. The content security policy allows no inline style attribute and no innerHTML, so set
 * `element.style.NAME`, and pass text as a child. */
import { appName, onLoginNeeded, session } from './api.js';
import { showLogin } from './login.js';
import { openPage } from './page.js';
import { routes } from './routes.js';
import { h } from './ui/dom.js';

const main = h('main');
const who = h('div.who');
const app = h('span.app');
const menu = h('button.menu', { 'aria-expanded': 'false', 'aria-controls': 'navigation', onclick: toggleMenu }, 'Menu');
const links = routes.map((route) => h('a', { href: `#/${route.path}` }, route.title));
const sidebar = h(
  'header.sidebar',
  h('a.brand', { href: '#/' }, h('img', { src: 'icon.svg', alt: '' }), h('span', h('strong', 'lather'), app)),
  menu,
  h('nav#navigation', { 'aria-label': 'Pages' }, [...new Set(routes.map((route) => route.group))].map(group), who),
);

/** @type {AbortController | undefined} */
let visit;

/** @param {string} name */
function group(name) {
  const own = links.filter((_, index) => routes[index].group === name);
  return h('div', { role: 'group', 'aria-label': name }, h('p', { 'aria-hidden': 'true' }, name), own);
}

function toggleMenu() {
  menu.ariaExpanded = String(menu.ariaExpanded !== 'true');
}

function leave() {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  visit?.abort();
  visit = new AbortController();
  menu.ariaExpanded = 'false';
  return visit.signal;
}

/** @param {string} level */
function decoded(level) {
  try {
    return decodeURIComponent(level);
  } catch {
    return level;
  }
}

function navigate() {
  const [, address, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const [first = '', ...path] = address.split('/').filter(Boolean).map(decoded);
  const route = routes.find((candidate) => candidate.path === first);
  links.forEach((link, index) => (link.ariaCurrent = routes[index] === route ? 'page' : null));
  const logOut = h('button.quiet', { onclick: () => askForLogin() }, 'Log out');
  who.replaceChildren(...(session.name ? [h('span', session.name), logOut] : []));
  document.body.classList.remove('outside');
  const hadPage = visit !== undefined;
  openPage(main, route, path, new URLSearchParams(query), leave());
  if (hadPage) main.querySelector('h1')?.focus();
}

/** @param {import('./api.js').Fault} [fault] why */
function askForLogin(fault) {
  if (main.querySelector('.login')) return;
  const hadLogin = Boolean(session.name);
  session.end();
  leave();
  document.body.classList.add('outside');
  showLogin(main, hadLogin ? fault : undefined, navigate);
}

document.body.append(h('button.skip', { onclick: () => main.querySelector('h1')?.focus() }, 'Skip to the page'));
document.body.append(sidebar, main);
addEventListener('hashchange', navigate);
onLoginNeeded(askForLogin);
navigate();
appName()
  .then((name) => (app.textContent = name))
  .catch(() => {});
