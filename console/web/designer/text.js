/* The draft's files as text, with their mistakes beside the lines. */
import { h, refill } from '../ui/dom.js';
import { asShown, retype } from './merge.js';

/** Typing with no longer a pause is one step of undo. */
const BURST = 1000;

export class TextView {
  #editor;
  #path = '';
  #burst = { at: 0 };
  #area = h('textarea', { name: 'text', wrap: 'off', spellcheck: 'false', autocapitalize: 'off' });
  #numbers = h('div.numbers', { 'aria-hidden': 'true' });
  /** Chooses among the files, where there are several. */
  chooser = h('select', { name: 'file', 'aria-label': 'File' });
  element = h('div.text', this.#numbers, this.#area);

  /** @param {import('./editor.js').Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    const area = this.#area;
    area.addEventListener('input', () => this.#onInput());
    area.addEventListener('scroll', () => (this.#numbers.scrollTop = area.scrollTop));
    area.addEventListener('keydown', (event) => {
      if (event.key !== 'Enter' || event.isComposing) return;
      event.preventDefault();
      const line = area.value.slice(0, area.selectionStart).split('\n').at(-1) ?? '';
      area.setRangeText(`\n${' '.repeat(line.search(/[^ -]|$/))}`, area.selectionStart, area.selectionEnd, 'end');
      this.#onInput();
    });
    this.chooser.addEventListener('change', () => this.open(this.chooser.value));
  }

  get #file() {
    return this.#editor.draft.file(this.#path) ?? this.#editor.draft.task;
  }

  #onInput() {
    const { path, text } = this.#file;
    if (Date.now() - this.#burst.at > BURST) this.#burst = { at: 0 };
    this.#burst.at = Date.now();
    const [typed, group] = [retype(text, this.#area.value), this.#burst];
    this.#editor.change((draft) => draft.edit(path, () => typed, group), { group, reshapes: true });
  }

  /** @param {string} path @param {number} [line] to put the caret in, from 1 */
  open(path, line, column = 1) {
    this.#path = path;
    this.#burst = { at: 0 };
    this.show();
    if (!line) return;
    const offset = this.#area.value
      .split('\n')
      .slice(0, line - 1)
      .reduce((sum, each) => sum + each.length + 1, column - 1);
    this.#area.setSelectionRange(offset, offset);
    this.#area.focus();
    this.#area.scrollTop = (line - 5) * parseFloat(getComputedStyle(this.#area).lineHeight);
  }

  show() {
    const { path, text } = this.#file;
    const { draft, mistakes } = this.#editor;
    const area = this.#area;
    const shown = asShown(text);
    if (area.value !== shown) {
      const caret = area.selectionStart;
      area.value = shown;
      area.setSelectionRange(caret, caret);
    }
    area.ariaLabel = `The text of ${path}`;
    refill(
      this.chooser,
      draft.files.map((file) => h('option', file.path)),
    );
    this.chooser.value = path;
    const numbers = shown.split('\n').map((_, index, { length }) => {
      const own = mistakes.filter((mistake) => mistake.file === path && Math.min(mistake.line, length) === index + 1);
      const tone = own.length > 0 && (own.every((mistake) => mistake.warning) ? 'warn' : 'bad');
      return h('div', { class: tone, title: tone && own.map((mistake) => mistake.message).join('\n') }, index + 1);
    });
    refill(this.#numbers, numbers);
    this.#numbers.scrollTop = area.scrollTop;
  }
}
