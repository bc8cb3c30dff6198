/* The chart as the designer has it: the canvas, with the gestures that edit. */
import { createCanvas } from '../canvas/canvas.js';
import { isStep, nameOf, pathOf, pointerTo } from '../canvas/chart.js';
import { h } from '../ui/dom.js';
import { complain } from '../ui/notice.js';
import { Placing } from './placing.js';
import { panAtEdges } from './slots.js';
import { addStep, moveStep, pathAfterMove, pathAt } from './task.js';
import { letPortsWire } from './wiring.js';
import { removeValue } from './yaml/edit.js';

/** @typedef {import('./editor.js').Editor} Editor */

export class Board {
  #editor;
  #hint = h('p.hint', { hidden: true });
  /** While a node or a wire is dragged, drawing would take it out of the hand. */
  #isHeld = false;

  /**
   * @param {Editor} editor
   * @param {HTMLElement} element
   * @param {() => void} onOpen asks for the selected node's settings
   */
  static async create(editor, element, onOpen) {
    const label = `The steps of ${editor.name}. Enter opens a step, M moves it, and Delete removes it.`;
    const canvas = await createCanvas(element, { label, onSelect: (node) => editor.select(node?.path ?? null) });
    return new Board(editor, canvas, element, onOpen);
  }

  /**
   * @param {Editor} editor
   * @param {import('../canvas/canvas.js').Canvas} canvas
   * @param {HTMLElement} element
   * @param {() => void} onOpen
   */
  constructor(editor, canvas, element, onOpen) {
    this.#editor = editor;
    this.canvas = canvas;
    this.placing = new Placing(canvas, (node) => this.#loadOf(node));
    element.append(this.#hint, this.placing.advice);
    canvas.paper.setInteractivity((/** @type {import('@joint/core').dia.CellView} */ view) => {
      const node = canvas.nodeOf(view);
      return { elementMove: Boolean(node && isStep(node)), addLinkFromMagnet: true, arrowheadMove: true };
    });
    letPortsWire(canvas, (edit, selected) => this.#gesture(edit, { selected }));
    canvas.surface.addEventListener('pointerdown', (event) => this.#hold(event));
    canvas.surface.addEventListener('keydown', (event) => this.#onKey(event, onOpen));
    canvas.paper.on('element:magnet:pointerclick', (view) => editor.select(canvas.nodeOf(view)?.path ?? null));
  }

  /** Paths in a chart that is out of date would lead to other steps. @type {Editor['edit']} */
  #gesture(edit, options) {
    if (this.#editor.isChartCurrent) this.#editor.edit(edit, options);
    else complain('The chart is not up to date yet, so nothing was changed.');
  }

  /**
   * @param {string} name
   * @param {() => import('./yaml/render.js').Value} make
   * @returns {import('./placing.js').Load}
   */
  newStep(name, make) {
    /** @param {import('./task.js').Place} place */
    const drop = (place) => {
      this.#gesture((text) => addStep(text, place, make()), { selected: pointerTo(pathAt(place)), reshapes: true });
      this.canvas.surface.focus({ preventScroll: true });
    };
    return { name, drop };
  }

  /** @param {import('../canvas/chart.js').ChartNode} node @returns {import('./placing.js').Load} */
  #loadOf(node) {
    const from = pathOf(node.path);
    const lifted = this.#editor.draft.task.text;
    /** @param {import('./task.js').Place} place */
    const drop = (place) => {
      // By now its path may be another step's.
      if (this.#editor.draft.task.text !== lifted) return complain('The task changed meanwhile, so nothing was moved.');
      const selected = pointerTo(pathAfterMove(from, place));
      this.#gesture((text) => moveStep(text, from, place), { selected, reshapes: true });
    };
    return { name: nameOf(node), moved: node.path, drop };
  }

  moveSelected() {
    const node = this.canvas.node(this.#editor.selected);
    if (node && isStep(node)) this.placing.ask(this.#loadOf(node));
  }

  removeSelected() {
    const { node: nodes } = this.canvas.chart;
    const index = nodes.findIndex((node) => node.path === this.#editor.selected && isStep(node));
    if (index < 0) return;
    this.#gesture((text) => removeValue(text, pathOf(nodes[index].path)), {
      selected: nodes[index - 1].path,
      reshapes: true,
    });
    this.canvas.surface.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event @param {() => void} onOpen */
  #onKey(event, onOpen) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === 'Enter') onOpen();
    else if (event.key.toLowerCase() === 'm') this.moveSelected();
    else if (event.key === 'Delete' || event.key === 'Backspace') this.removeSelected();
    else return;
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  #hold(event) {
    const target = /** @type {Element} */ (event.target);
    if (event.button || !target.closest('.node')) return;
    const released = new AbortController();
    if (target.closest('.port')) released.signal.addEventListener('abort', panAtEdges(this.canvas));
    this.#isHeld = true;
    const release = () => {
      released.abort();
      // JointJS ends its drag at the mouseup that follows.
      setTimeout(() => {
        this.#isHeld = false;
        this.show();
      });
    };
    for (const name of ['pointerup', 'pointercancel']) addEventListener(name, release, { signal: released.signal });
  }

  show() {
    const { chart, mistakes, run, selected, draft, isBroken, isChartCurrent } = this.#editor;
    const { canvas } = this;
    canvas.surface.classList.toggle('outdated', isBroken);
    this.#hint.hidden = !isBroken && chart?.node.length !== 2;
    const absence = draft.task.revision === undefined ? `There is no task ${this.#editor.name} yet. ` : '';
    this.#hint.textContent = isBroken
      ? 'The text cannot be read as it is. Mend it under Text, or undo.'
      : `${absence}Drag a component or a step here, or press one in the palette.`;
    if (this.#isHeld || !chart || !isChartCurrent) return;
    const isNew = chart !== canvas.chart;
    if (isNew)
      canvas.draw(
        chart,
        mistakes.filter((mistake) => mistake.file === draft.task.path),
      );
    if (run) canvas.showTrace(run);
    else canvas.showPath(null);
    if (selected !== canvas.selected || isNew) canvas.select(selected);
    if (isNew) this.placing.refresh();
  }

  destroy() {
    this.placing.cancel();
    this.canvas.destroy();
  }
}
