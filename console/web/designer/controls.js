/* The panel's controls. Each is tied to a path in the task, and each keystroke in it edits the text. */
import { nameOf, pointerTo } from '../canvas/chart.js';
import { h } from '../ui/dom.js';
import { input } from '../ui/form.js';
import { declare, freeName, isMapping, keysOf, put, removeName, rename, shownAt, type } from './task.js';
import { mayFeed } from './wiring.js';
import { parse, read, valueAt } from './yaml/source.js';

/** @typedef {import('./yaml/source.js').Path} Path */
/** @typedef {import('../ui/dom.js').Child} Child */
/** @typedef {{label: string, hint?: string, isWirable?: boolean, isText?: boolean, stays?: boolean}} Look */

const SCALARS = ['string', 'boolean', 'int', 'long', 'double', 'decimal', 'date', 'dateTime', 'bytes', 'xml', 'any'];

/** @param {import('./server.js').Catalogue} catalogue */
export const typeNames = (catalogue) => [...SCALARS, ...catalogue.type.map(({ name }) => name)];

/** Suggestions for the controls whose `list` is `types`. @param {import('./server.js').Catalogue} catalogue */
export function typeList(catalogue) {
  const names = typeNames(catalogue);
  const types = ['', 'list of ', 'optional '].flatMap((prefix) => names.map((name) => prefix + name));
  return h(
    'datalist#types',
    types.map((value) => h('option', { value })),
  );
}

/** @param {string} text @param {() => unknown} onclick @param {string} [label] */
export function action(text, onclick, label) {
  return h('button.small', { type: 'button', 'aria-label': label, title: label, onclick }, text);
}

/** @param {string} title @param {...Child} children */
export const section = (title, ...children) => h('section', h('h3', title), ...children);

export class Controls {
  #editor;
  #text;
  #document;

  /** Throws if the text cannot be read. @param {import('./editor.js').Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#text = editor.draft.task.text;
    this.#document = parse(this.#text);
    this.model = read(this.#text);
  }

  /** @param {Path} path */
  #shown(path) {
    return shownAt(this.#text, path, this.#document);
  }

  /**
   * @param {Path} path @param {string} value @param {Look & {list?: string, isLong?: boolean}} look
   * @param {(text: string, typed: string) => string} edit
   */
  #box(path, value, { label, hint, list, isLong, isText }, edit) {
    const attributes = {
      name: pointerTo(path),
      'aria-label': label,
      placeholder: hint,
      list,
      class: isText ? 'prose' : 'mono',
    };
    const box = isLong || value.includes('\n') ? h('textarea', { ...attributes, rows: 2 }) : input('', attributes);
    const group = attributes.name;
    box.value = value;
    box.addEventListener('input', () => this.#editor.edit((text) => edit(text, box.value), { group }));
    return box;
  }

  /**
   * A choice among the outputs that may reach an input: wiring, for the keyboard.
   * @param {Path} path
   * @param {Look} look
   */
  #sources(path, look) {
    const { chart, selected } = this.#editor;
    const target = chart?.node.find((node) => node.path === (selected ?? '/result'));
    const feeds = chart?.node.filter(
      (node) => target && node.output.length && mayFeed(chart, node, target, String(path.at(-1))),
    );
    const groups = feeds?.map((node) =>
      h(
        'optgroup',
        { label: nameOf(node) },
        node.output.map(({ value, type: name }) => h('option', { value }, value, name && ` (${name})`)),
      ),
    );
    const label = `Wire ${look.label} to`;
    const choice = h(
      'select',
      { class: 'sources', 'aria-label': label, title: label },
      h('option', { value: '' }, 'Nothing'),
      groups,
    );
    const group = `source:${pointerTo(path)}`;
    choice.value = this.#shown(path);
    choice.addEventListener('change', () =>
      this.#editor.edit((text) => type(text, path, choice.value, look), { group }),
    );
    return choice;
  }

  /** @param {Path} path @param {Look & {isLong?: boolean, list?: string}} look */
  value(path, look) {
    const box = this.#box(path, this.#shown(path), look, (text, typed) => type(text, path, typed, look));
    return look.isWirable ? h('div.wirable', box, this.#sources(path, look)) : box;
  }

  /**
   * A value under its label.
   * @param {Path} path
   * @param {Look & {isLong?: boolean, list?: string}} look
   * @param {Child} [note]
   * @param {Child} [help]
   */
  field(path, look, note, help) {
    return h(
      'label.field',
      h('span', look.label, note && h('small', note)),
      this.value(path, look),
      help && h('small', help),
    );
  }

  /** The key at a path, which is renamed when the control is left. @param {Path} path */
  #name(path) {
    const name = String(path.at(-1));
    const box = input(`name:${pointerTo(path)}`, { 'aria-label': 'Name', class: 'name' });
    box.value = name;
    const commit = () => {
      const typed = box.value.trim();
      if (typed === name || box.closest('.replaced')) return;
      box.value = name;
      this.#editor.edit((text) => rename(text, path, typed));
    };
    box.addEventListener('blur', commit);
    box.addEventListener('keydown', (event) => event.key === 'Enter' && commit());
    return box;
  }

  /** @param {Path} path */
  remover(path) {
    const remove = () => this.#editor.edit((text) => removeName(text, path), { reshapes: true });
    return h(
      'button.quiet.small.remove',
      { type: 'button', 'aria-label': `Remove ${path.at(-1)}`, title: 'Remove', onclick: remove },
      '×',
    );
  }

  /** @param {Path} mapping @param {string} noun @param {string} value */
  #adder(mapping, noun, value) {
    const add = () => this.#editor.edit((text) => put(text, [...mapping, freeName(text, mapping, noun)], value));
    return h('button.small.add', { type: 'button', 'data-adds': pointerTo(mapping), onclick: add }, `Add ${noun}`);
  }

  /** Names that the author chooses, with their values. @param {Path} mapping @param {string[]} [except] */
  names(mapping, except = []) {
    const rows = keysOf(valueAt(this.model, mapping))
      .filter((name) => !except.includes(name))
      .map((name) => {
        const path = [...mapping, name];
        return h(
          'div.entry',
          h('div.line', this.#name(path), this.remover(path)),
          this.value(path, { label: name, isWirable: true, stays: true }),
        );
      });
    return [...rows, this.#adder(mapping, 'value', '')];
  }

  /** @param {Path} path @param {string} part @param {Look & {list?: string}} look */
  #part(path, part, look) {
    const isShort = part === 'type' && !isMapping(valueAt(this.model, path));
    const shown = this.#shown(isShort ? path : [...path, part]);
    return this.#box([...path, part], shown, look, (text, typed) => declare(text, path, part, typed));
  }

  /** The task's inputs, or its outputs with their values. @param {'inputs' | 'outputs'} key */
  declarations(key) {
    const rows = keysOf(this.model?.[key]).map((name) => {
      const path = [key, name];
      return h(
        'div.entry',
        h(
          'div.line',
          this.#name(path),
          this.#part(path, 'type', { label: `Type of ${name}`, hint: 'Type', list: 'types' }),
          this.remover(path),
        ),
        key === 'outputs'
          ? this.value(['result', name], { label: `Value of ${name}`, hint: 'Value', isWirable: true })
          : this.#part(path, 'default', { label: `Default of ${name}`, hint: 'No default' }),
        this.#part(path, 'description', { label: `Description of ${name}`, hint: 'Description', isText: true }),
      );
    });
    return [...rows, this.#adder([key], key.slice(0, -1), 'string')];
  }
}
