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

/**
 * Replaces what `parent` holds, for a refresh. It changes nothing where all looks the same, or while text in it is
 * selected, and it keeps the keyboard's focus in its place.
 * @param {Element} parent
 * @param {...Child} children
 */
export function refill(parent, ...children) {
  const fresh = /** @type {Element} */ (parent.cloneNode(false));
  append(fresh, children);
  const selection = getSelection();
  const isSelected = selection?.type === 'Range' && parent.contains(selection.anchorNode);
  if (fresh.isEqualNode(parent) || isSelected) return;
  const focusable = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(FOCUSABLE)]);
  const place = focusable().findIndex((element) => element === document.activeElement);
  const scrolled = [...parent.querySelectorAll('.scroller')].map((element) => element.scrollLeft);
  parent.replaceChildren(...fresh.childNodes);
  parent.querySelectorAll('.scroller').forEach((element, index) => (element.scrollLeft = scrolled[index] ?? 0));
  if (place >= 0) (focusable()[place] ?? focusable().at(-1))?.focus({ preventScroll: true });
}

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
