/* Builds elements. A string is always text, and never markup. */

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | (Leaf | Leaf[])[])[]} Child false, null and undefined are left out */
/** @typedef {Record<string, any>} Attributes */

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function append(parent, children) {
  for (const child of children.flat(3))
    if (child !== false && child !== null && child !== undefined)
      parent.append(child instanceof Node ? child : String(child));
}

/**
 * @param {Element} element
 * @param {string} selector
 * @param {(Attributes | Child)[]} parts
 */
function fill(element, selector, parts) {
  for (const [, mark, name] of selector.matchAll(/([.#])([\w-]+)/g))
    if (mark === '#') element.id = name;
    else element.classList.add(name);
  const attributes = parts[0]?.constructor === Object ? /** @type {Attributes} */ (parts.shift()) : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'class') element.classList.add(...value.split(' ').filter(Boolean));
    else element.setAttribute(name, value === true ? '' : value);
  }
  append(element, /** @type {Child[]} */ (parts));
}

/**
 * `h('a.button#next', {href, onclick, hidden: false}, 'Next')`. The attributes may be left out.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {...(Attributes | Child)} parts
 * @returns {Selector extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Selector] : HTMLElement}
 */
export function h(selector, ...parts) {
  const element = document.createElement(selector.split(/[.#]/)[0]);
  fill(element, selector, parts);
  return /** @type {any} */ (element);
}

/**
 * @param {string} selector
 * @param {...(Attributes | Child)} parts
 */
export function svg(selector, ...parts) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', selector.split(/[.#]/)[0]);
  fill(element, selector, parts);
  return element;
}

const FOCUSABLE = 'a[href], button, input, select, textarea, summary, [tabindex]';

/** Refreshes that wait for a selection or a dialog to end. @type {Map<Element, Element>} */
const heldBack = new Map();

/** @param {Element} parent @returns {HTMLElement[]} */
const focusableIn = (parent) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(FOCUSABLE)]);

/** A row is known by its `data-id`, its first link, or else its first cell. @param {HTMLTableRowElement} row */
function identityOf(row) {
  const [first] = row.cells;
  const id = row.querySelector('[data-id]')?.getAttribute('data-id');
  return id ?? first.querySelector('a')?.getAttribute('href') ?? first.textContent;
}

/**
 * What takes over the focus from `active`. In a table it stays with its row, wherever that has moved, and where the row
 * is gone it goes to `parent`, and not to another row's button, which the next Enter would press.
 * @param {Element} active @param {Element} parent @param {Element} fresh
 */
function successorOf(active, parent, fresh) {
  const row = active.closest('tr');
  const rows = [...fresh.querySelectorAll('tr')];
  const [was, is] = row ? [row, rows.find((each) => identityOf(each) === identityOf(row))] : [parent, fresh];
  const controls = is ? focusableIn(is) : [];
  const place = focusableIn(was).findIndex((element) => element === active);
  return controls[place] ?? controls.at(-1) ?? /** @type {HTMLElement} */ (parent);
}

/** @param {Element} parent @param {Element} fresh */
function takeOver(parent, fresh) {
  heldBack.delete(parent);
  if (fresh.isEqualNode(parent)) return;
  const selection = getSelection();
  const isSelected = selection?.type === 'Range' && parent.contains(selection.anchorNode);
  if (isSelected || (parent.isConnected && document.querySelector('dialog[open]'))) {
    heldBack.set(parent, fresh);
    return;
  }
  const active = document.activeElement;
  const next = active && active !== parent && parent.contains(active) ? successorOf(active, parent, fresh) : null;
  const scrolled = [...parent.querySelectorAll('.scroller')].map((element) => element.scrollLeft);
  parent.replaceChildren(...fresh.childNodes);
  parent.querySelectorAll('.scroller').forEach((element, index) => (element.scrollLeft = scrolled[index] ?? 0));
  if (next === parent) next.tabIndex = -1;
  next?.focus({ preventScroll: true });
}

/**
 * Replaces what `parent` holds, for a refresh, and keeps the keyboard's focus. It changes nothing where all looks the
 * same. It waits while text in it is selected, and while a dialog is open, which gives the focus back to its button.
 * @param {Element} parent
 * @param {...Child} children
 */
export function refill(parent, ...children) {
  const fresh = /** @type {Element} */ (parent.cloneNode(false));
  append(fresh, children);
  takeOver(parent, fresh);
}

for (const type of ['selectionchange', 'close'])
  document.addEventListener(type, () => [...heldBack].forEach((pair) => takeOver(...pair)), { capture: true });

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/**
 * Adds a style sheet, once.
 * @param {string} path below /console/
 */
export function loadStyles(path) {
  /** @param {(event: Event) => void} end */
  const load = (end) => document.head.append(h('link', { rel: 'stylesheet', href: path, onload: end, onerror: end }));
  if (!sheets.has(path)) sheets.set(path, new Promise(load));
  return sheets.get(path);
}
