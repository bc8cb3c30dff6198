/* Draws a task's flowchart with JointJS, and a job's path on it. It edits nothing: the designer adds its gestures. To a
 * keyboard it is a list box, whose options are the nodes. */
import { h, loadStyles } from '../ui/dom.js';
import { LAYERS, edgeCells, frameCell, line, nodeCell } from './cells.js';
import { nameOf } from './chart.js';
import { loadJoint } from './packages.js';
import { marksOf } from './path.js';
import { fieldList, hideTooltip, showTooltip } from './tooltip.js';
import { Viewport } from './viewport.js';
import { routes } from './wires.js';

/** @typedef {import('./chart.js').Chart} Chart */
/** @typedef {import('./chart.js').ChartNode} ChartNode */
/** @typedef {{label: string, onSelect?: (node: ChartNode | null) => void}} Options */

const ZOOM_STEP = 1.25;
let made = 0;

/** @param {string} text @param {string} label @param {(event: Event) => void} onclick */
function tool(text, label, onclick) {
  return h('button.small', { type: 'button', title: label, 'aria-label': label, onclick }, text);
}

export class Canvas {
  /** @type {Chart} */
  chart = { task: '', width: 1, height: 1, node: [], frame: [], edge: [], wire: [], slot: [] };
  /** @type {string | null} */
  selected = null;
  /** @type {import('./chart.js').Mistake[]} */
  #mistakes = [];
  /** @type {Map<string, import('./path.js').Mark> | null} */
  #marks = null;
  /** @type {import('@joint/core').dia.Link[]} */
  #wires = [];
  /** A port or a node. @type {Element | null} */
  #pointedAt = null;
  #showsAllWires = false;
  #drawn = '';
  #id = `canvas${++made}`;
  #onSelect;
  #observer = new ResizeObserver(() => this.viewport.adapt());

  /** @param {typeof import('@joint/core')} joint @param {HTMLElement} element @param {Options} options */
  constructor(joint, element, { label, onSelect }) {
    this.joint = joint;
    this.#onSelect = onSelect;
    this.surface = h('div.surface', { role: 'listbox', tabindex: 0, 'aria-label': label });
    element.classList.add('canvas');
    element.append(this.surface, this.#tools());
    this.graph = new joint.dia.Graph();
    // The paper's own rule would be an inline style sheet, which the content security policy forbids.
    const Paper = /** @type {any} */ (joint.dia.Paper).extend({ stylesheet: '' });
    /** @type {import('@joint/core').dia.Paper} */
    this.paper = new Paper({
      el: this.surface,
      model: this.graph,
      width: '100%',
      height: '100%',
      interactive: false,
      clickThreshold: 3,
      preventContextMenu: false,
    });
    this.viewport = new Viewport(this.paper);
    this.#observer.observe(this.surface);
    this.#listen();
  }

  #tools() {
    const wires = tool('Wires', 'Show all wires', () => {
      this.#showsAllWires = !this.#showsAllWires;
      wires.ariaPressed = String(this.#showsAllWires);
      this.#drawWires();
    });
    wires.ariaPressed = 'false';
    return h(
      'div.tools',
      wires,
      tool('Fit', 'Fit the whole chart', () => this.viewport.showAll()),
      tool('−', 'Zoom out', () => this.viewport.zoom(1 / ZOOM_STEP)),
      tool('+', 'Zoom in', () => this.viewport.zoom(ZOOM_STEP)),
    );
  }

  #listen() {
    let last = { x: 0, y: 0 };
    /** @param {import('@joint/core').dia.Event} event */
    const grip = ({ clientX: x = 0, clientY: y = 0 }) => (last = { x, y });
    /** @param {import('@joint/core').dia.Event} event */
    const pull = (event) => {
      const { x, y } = last;
      grip(event);
      this.viewport.pan(last.x - x, last.y - y);
    };
    this.paper.on({
      'blank:pointerdown': grip,
      'blank:pointermove': pull,
      'blank:pointerclick': () => this.#choose(undefined),
      'element:pointerdown': (_, event) => grip(event),
      'element:pointermove': (_, event) => this.paper.options.interactive || pull(event),
      'element:pointerclick': (view) => this.nodeOf(view) && this.#choose(this.nodeOf(view)),
    });
    this.surface.addEventListener('pointerdown', () => this.surface.focus({ preventScroll: true }));
    this.surface.addEventListener('pointermove', (event) => event.buttons || this.#hover(event.target));
    this.surface.addEventListener('pointerleave', () => this.#hover(null));
    this.surface.addEventListener('keydown', (event) => this.#onKey(event));
  }

  /** @param {string | null | undefined} path */
  node(path) {
    return this.chart.node.find((node) => node.path === path);
  }

  /** @param {import('@joint/core').dia.CellView} view */
  nodeOf(view) {
    return this.node(String(view.model.id));
  }

  /** The port that an element of the page is part of. @param {Element | null | undefined} part */
  portOf(part) {
    const side = part?.closest('.port')?.getAttribute('data-side');
    const node = this.node(part?.closest('.node')?.getAttribute('data-path'));
    if (!node || (side !== 'input' && side !== 'output')) return undefined;
    const port = node[side].find(({ name }) => name === part?.closest('.port')?.getAttribute('data-port'));
    return port && { node, side, port };
  }

  /** @param {Chart} chart @param {import('./chart.js').Mistake[]} [mistakes] of the chart's own file */
  draw(chart, mistakes = []) {
    this.chart = chart;
    this.#mistakes = mistakes;
    this.#render();
    this.viewport.adapt(chart);
  }

  /**
   * Colours the nodes that are marked, by path, and dims the rest.
   * @param {Map<string, import('./path.js').Mark> | null} marks
   */
  showPath(marks) {
    this.#marks = marks;
    this.#render();
  }

  /** @param {import('./path.js').Trace} job */
  showTrace(job) {
    this.showPath(marksOf(this.chart, job));
  }

  /** Selects a node and brings it into view, without a call of `onSelect`. @param {string | null} path */
  select(path) {
    const node = this.node(path);
    this.selected = path;
    this.showSelection();
    if (node) this.viewport.reveal(node);
  }

  destroy() {
    hideTooltip();
    this.#observer.disconnect();
    this.paper.remove();
  }

  #render() {
    const { joint, chart } = this;
    const marks = this.#marks;
    const state = JSON.stringify([chart, this.#mistakes, marks && [...marks]]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    this.#wires = [];
    this.#pointedAt = null;
    hideTooltip();
    this.graph.resetCells([
      ...chart.frame.map((frame) => frameCell(joint, frame)),
      ...chart.edge.flatMap((edge) => edgeCells(joint, edge, marks)),
      ...chart.node.map((node, index) => nodeCell(joint, node, `${this.#id}-${index}`, this.#mistakesOf(node), marks)),
    ]);
    this.showSelection();
  }

  /** @param {ChartNode} node */
  #mistakesOf(node) {
    return this.#mistakes.filter((mistake) => mistake.node === node.path);
  }

  showSelection() {
    this.surface.removeAttribute('aria-activedescendant');
    for (const element of this.surface.querySelectorAll('.node')) {
      const isSelected = element.getAttribute('data-path') === this.selected;
      element.ariaSelected = String(isSelected);
      if (isSelected) this.surface.setAttribute('aria-activedescendant', element.id);
    }
    this.#drawWires();
  }

  /** Only those of the node that is selected or pointed at, unless all are asked for. */
  #drawWires() {
    const own = [this.selected, this.#hovered?.path];
    const shown = this.chart.wire.filter(
      ({ from, to }) => this.#showsAllWires || own.includes(from) || own.includes(to),
    );
    this.graph.removeCells(this.#wires);
    this.#wires = routes(this.chart, shown).map((points) => line(this.joint, points, 'wire', LAYERS.wire));
    this.graph.addCells(this.#wires);
  }

  /** @param {ChartNode | undefined} node */
  #choose(node) {
    this.select(node?.path ?? null);
    this.#onSelect?.(node ?? null);
  }

  /** @param {EventTarget | null} target */
  #hover(target) {
    const part = target instanceof Element ? (target.closest('.port') ?? target.closest('.node')) : null;
    if (part === this.#pointedAt) return;
    const before = this.#hovered;
    this.#pointedAt = part;
    if (this.#hovered !== before) this.#drawWires();
    const node = this.#hovered;
    if (part && node) showTooltip(part.closest('.node') ?? part, this.#explain(node, this.portOf(part)?.port), true);
    else hideTooltip();
  }

  get #hovered() {
    return this.node(this.#pointedAt?.closest('.node')?.getAttribute('data-path'));
  }

  /** @param {ChartNode} node @param {import('./chart.js').Port} [port] */
  #explain(node, port) {
    if (port) {
      const need = node.input.includes(port) && port.value === undefined && (port.required ? 'required' : 'optional');
      return [
        h('strong', port.name, ' ', h('span.muted', [port.type, need].filter(Boolean).join(', '))),
        port.description && h('p', port.description),
        port.value && h('code', port.value),
      ];
    }
    const reason = this.#marks?.get(node.path)?.reason;
    return [
      h('strong', nameOf(node)),
      node.description && h('p', node.description),
      fieldList('Takes', node.input),
      fieldList('Gives', node.output),
      this.#mistakesOf(node).map((mistake) => h('p', { class: mistake.warning ? 'warn' : 'bad' }, mistake.message)),
      reason && h('p.bad', reason),
    ];
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const nodes = this.chart.node;
    const index = nodes.findIndex((node) => node.path === this.selected);
    const forth = () => this.#choose(nodes[Math.min(index + 1, nodes.length - 1)]);
    const back = () => this.#choose(nodes[Math.max(index - 1, 0)]);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowDown: forth,
      ArrowRight: forth,
      ArrowUp: back,
      ArrowLeft: back,
      Home: () => this.#choose(nodes[0]),
      End: () => this.#choose(nodes.at(-1)),
      Escape: () => this.#choose(undefined),
      '+': () => this.viewport.zoom(ZOOM_STEP),
      '-': () => this.viewport.zoom(1 / ZOOM_STEP),
      0: () => this.viewport.showAll(),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }
}

/**
 * Throws an Error that says what is missing, in a build without JointJS.
 * @param {HTMLElement} element an empty block in the document, with a height
 * @param {Options} options
 */
export async function createCanvas(element, options) {
  const [joint] = await Promise.all([loadJoint(), loadStyles('canvas/canvas.css')]);
  return new Canvas(joint, element, options);
}
