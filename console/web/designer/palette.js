/* What can be added to a task: the app's components, its other tasks, and the kinds of step. */
import { fieldList, hideTooltip, showTooltip } from '../canvas/tooltip.js';
import { h } from '../ui/dom.js';
import { input } from '../ui/form.js';
import { KINDS } from './steps.js';
import { newStub } from './stub.js';
import { unusedName } from './task.js';

/** @typedef {import('../ui/dom.js').Child} Child */

export class Palette {
  #editor;
  #board;
  #onUse;
  #shown = '';
  #search = input('search', { type: 'search', placeholder: 'Find…', 'aria-label': 'Find in the palette' });
  #groups = h('div.groups');
  element = h('section.palette', { 'aria-label': 'Palette' }, this.#search, this.#groups);

  /**
   * @param {import('./editor.js').Editor} editor
   * @param {import('./board.js').Board} board
   * @param {() => void} onUse
   */
  constructor(editor, board, onUse) {
    this.#editor = editor;
    this.#board = board;
    this.#onUse = onUse;
    this.#search.addEventListener('input', () => this.#filter());
    this.#search.addEventListener('keydown', (event) => event.key === 'Enter' && this.#items()[0]?.click());
    this.element.addEventListener('keydown', (event) => this.#onKey(event));
  }

  /** @returns {HTMLElement[]} */
  #items() {
    return [...this.#groups.querySelectorAll('button')].filter((item) => item.matches('.item:not([hidden])'));
  }

  #filter() {
    const sought = this.#search.value.trim().toLowerCase();
    for (const item of this.#groups.querySelectorAll('button'))
      if (item.matches('.item')) item.hidden = !item.textContent?.toLowerCase().includes(sought);
    this.#items().forEach((item, index) => (item.tabIndex = index ? -1 : 0));
  }

  /** The items are one stop of the Tab key. @param {KeyboardEvent} event */
  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const items = this.#items();
    (items[items.findIndex((item) => item === event.target) + step] ?? (step < 0 ? this.#search : null))?.focus();
  }

  /**
   * @param {string} kind @param {string} name @param {Child} note @param {Child[]} explanation
   * @param {() => import('./yaml/render.js').Value} make
   */
  #item(kind, name, note, explanation, make) {
    const explain = () => showTooltip(item, [h('strong', name), ...explanation]);
    const events = {
      onpointerenter: (/** @type {PointerEvent} */ event) => event.buttons || explain(),
      onpointerleave: hideTooltip,
      onblur: hideTooltip,
    };
    const attributes = { type: 'button', class: `kind-${kind}`, 'data-name': name, 'aria-describedby': 'tooltip' };
    const item = h('button.item', { ...attributes, ...events }, h('span', name), note && h('small', note));
    item.addEventListener('focus', () => item.matches(':focus-visible') && explain());
    for (const type of ['pointerdown', 'click']) item.addEventListener(type, this.#onUse);
    this.#board.placing.offer(item, this.#board.newStep(name, make));
    return item;
  }

  /** @param {import('./server.js').Callable} callable */
  #callItem({ name, kind, description, input: takes, output }) {
    const explanation = [description && h('p', description), fieldList('Takes', takes), fieldList('Gives', output)];
    return this.#item('call', name, kind, explanation, () => {
      const ports = this.#editor.chart?.node.flatMap((node) => node.output) ?? [];
      const usual = name.replace(/^.*\./, '');
      const as = unusedName(
        usual,
        ports.map((port) => port.value?.match(/\w+/)?.[0] ?? ''),
      );
      return { call: name, ...(as !== usual && { as }) };
    });
  }

  show() {
    const { components, otherTasks } = this.#editor;
    const shown = JSON.stringify([components, otherTasks]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    const steps = Object.entries(KINDS).map(([kind, { description, blank }]) =>
      this.#item(kind, kind.replace('_', ' '), null, [h('p', description)], () => blank),
    );
    /** @param {string} title @param {Child} items @param {Child} [action] */
    const group = (title, items, action) =>
      h(
        'div.group',
        { role: 'group', 'aria-label': title, class: title.toLowerCase() },
        h('header', h('h3', title), action),
        items,
      );
    const addStub = async () => {
      const name = await newStub(this.#editor);
      this.show();
      this.#items()
        .find((item) => item.dataset.name === name)
        ?.focus();
    };
    const stub = h('button.quiet.small', { type: 'button', onclick: addStub }, 'New stub');
    this.#groups.replaceChildren(
      group(
        'Components',
        components.map((each) => this.#callItem(each)),
        stub,
      ),
      group('Steps', steps),
      ...(otherTasks.length
        ? [
            group(
              'Tasks',
              otherTasks.map((each) => this.#callItem(each)),
            ),
          ]
        : []),
    );
    this.#filter();
  }
}
