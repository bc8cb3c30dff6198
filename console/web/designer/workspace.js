/* The designer's page for one task: the palette, the chart or the text, the panel, and the buttons above them. */
import { hideTooltip } from '../canvas/tooltip.js';
import { address } from '../page.js';
import { h, refill } from '../ui/dom.js';
import { complain } from '../ui/notice.js';
import { badge, button, link, problem } from '../ui/parts.js';
import { Board } from './board.js';
import { askToMerge } from './conflict.js';
import { action, typeList } from './controls.js';
import { isChanged } from './draft.js';
import { Palette } from './palette.js';
import { Panel } from './panel.js';
import { TextView } from './text.js';
import { askForTest } from './trial.js';

/** @typedef {import('./editor.js').Editor} Editor */

const WATCH_PAUSE = 3000;

export class Workspace {
  #editor;
  #text;
  /** @type {{show: () => void}[]} */
  #views = [];
  #chart = h('div.chart');
  #banner = h('div.trouble');
  #mistakes = h('ul.mistakes', { 'aria-label': 'Mistakes' });
  #state = h('span', { role: 'status' });
  #types = h('div', { hidden: true });
  #root = h('div.designer');
  #toChart = action('Chart', () => this.#turnTo('chart'));
  #toText = action('Text', () => this.#turnTo('text'));
  #undo = action('Undo', () => this.#editor.travel(-1), 'Undo (Ctrl+Z)');
  #redo = action('Redo', () => this.#editor.travel(1), 'Redo (Ctrl+Shift+Z)');
  #discard = action('Discard', () => this.#editor.discard(), 'Discard all that is not deployed');
  #deploy = button('Deploy', async () => (await this.#editor.deploy()) || askToMerge(this.#editor), 'primary');

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#text = new TextView(editor);
  }

  /** @param {import('../page.js').Page} page */
  async open(page) {
    const editor = this.#editor;
    const views = h('div.views', { role: 'group', 'aria-label': 'View' }, this.#toChart, this.#toText);
    const bar = h('div.bar', views, this.#text.chooser, h('div.history', this.#undo, this.#redo, this.#discard));
    const stage = h('div.stage', bar, this.#chart, this.#text.element, this.#mistakes);
    page.root.append(this.#banner, this.#root, this.#types);
    this.#root.append(stage);

    const board = await Board.create(editor, this.#chart, () => panel.focus());
    if (page.signal.aborted) return board.destroy();
    /** @param {() => void} then */
    const onChart = (then) => () => {
      this.#turnTo('chart');
      then();
    };
    const actions = {
      move: onChart(() => board.moveSelected()),
      remove: onChart(() => board.removeSelected()),
      leave: () => board.canvas.surface.focus(),
      showText: (/** @type {string} */ path) => this.#showText(path, 1),
    };
    const panel = new Panel(editor, actions, page.signal);
    const palette = new Palette(editor, board, () => this.#turnTo('chart'));
    stage.before(palette.element);
    stage.after(panel.element);
    this.#views = [palette, board, panel];
    this.#turnTo('chart');
    const test = button('Test run', async () => (await askForTest(editor)) && this.#turnTo('chart'));
    page.title(editor.name, this.#state, link(address(['jobs'], { task: editor.name }), 'Jobs'), test, this.#deploy);

    let frame = 0;
    editor.onChange = () => {
      this.#root.ariaBusy = 'true';
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => page.signal.aborted || this.#show());
    };
    addEventListener('keydown', (event) => this.#onKey(event), { signal: page.signal });
    addEventListener('beforeunload', (event) => editor.hasNoRoom && event.preventDefault(), { signal: page.signal });
    page.signal.addEventListener('abort', () => {
      hideTooltip();
      board.destroy();
    });
    await page.poll(() => editor.refresh(), WATCH_PAUSE);
  }

  /** @param {'chart' | 'text'} view */
  #turnTo(view) {
    const isText = view === 'text';
    this.#toChart.ariaPressed = String(!isText);
    this.#toText.ariaPressed = String(isText);
    this.#chart.hidden = isText;
    this.#text.element.hidden = this.#text.chooser.hidden = !isText;
    if (isText) this.#text.show();
  }

  /** @param {string} path @param {number} line @param {number} [column] */
  #showText(path, line, column) {
    this.#turnTo('text');
    this.#text.open(path, line, column);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const key = event.key?.toLowerCase();
    const isOwnText = event.target instanceof Element && event.target.matches('dialog *, .name, [type="search"]');
    if (!(event.ctrlKey || event.metaKey) || event.altKey || isOwnText || (key !== 'z' && key !== 'y')) return;
    event.preventDefault();
    this.#editor.travel(key === 'z' && !event.shiftKey ? -1 : 1);
  }

  /** @param {import('../canvas/chart.js').Mistake} mistake @param {boolean} isOfSelected */
  #mistakeItem({ file, line, column, message, warning, node }, isOfSelected) {
    const editor = this.#editor;
    const isOwn = file === editor.draft.task.path;
    const goThere = () => {
      if (isOwn && node && !editor.isBroken && !this.#chart.hidden) editor.select(node);
      else editor.open(file).then(() => this.#showText(file, line, column), complain);
    };
    const attributes = {
      type: 'button',
      class: warning ? 'warn' : 'bad',
      'data-node': node,
      'data-column': column,
      onclick: goThere,
    };
    return h(
      'li',
      { class: isOfSelected && 'own' },
      h('button', attributes, h('small', isOwn ? `line ${line}` : `${file}:${line}`), ' ', message),
    );
  }

  /** In the order of the text, the task's first, and with those of the selected step in view. */
  #showMistakes() {
    const { mistakes, draft, selected } = this.#editor;
    /** @param {{file: string}} mistake */
    const fileOf = ({ file }) => (file === draft.task.path ? '' : file);
    const items = mistakes
      .toSorted((a, b) => fileOf(a).localeCompare(fileOf(b)) || a.line - b.line || a.column - b.column)
      .map((mistake) => this.#mistakeItem(mistake, !fileOf(mistake) && mistake.node === selected));
    const list = this.#mistakes;
    refill(list, items);
    const own = items.find((item) => item.isConnected && item.matches('.own'));
    if (own) list.scrollTop += own.getBoundingClientRect().top - list.getBoundingClientRect().top;
  }

  #show() {
    const editor = this.#editor;
    const { draft, overtaken, trouble } = editor;
    const hasChanges = draft.files.some(isChanged);
    for (const view of this.#views) view.show();
    if (!this.#text.element.hidden) this.#text.show();
    this.#undo.ariaDisabled = draft.canUndo ? null : 'true';
    this.#redo.ariaDisabled = draft.canRedo ? null : 'true';
    this.#discard.ariaDisabled = draft.files.some((file) => file.text !== file.base) ? null : 'true';
    this.#deploy.toggleAttribute('disabled', !hasChanges);
    refill(this.#state, hasChanges ? badge('not deployed', 'warn') : badge('deployed', 'good'));
    refill(this.#types, typeList(editor.catalogue));
    this.#showMistakes();
    const paths = overtaken.map((file) => file.path).join(' and ');
    const said = `Someone else has changed ${paths}. Your changes are still here.`;
    refill(
      this.#banner,
      Boolean(trouble) && problem(trouble, 'The chart may be out of date.'),
      overtaken.length > 0 &&
        h(
          'div.overtaken',
          { role: 'alert' },
          said,
          action('See and merge', () => askToMerge(editor)),
        ),
    );
    this.#root.ariaBusy = editor.isBusy ? 'true' : null;
  }
}
