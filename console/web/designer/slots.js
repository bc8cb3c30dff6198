/* Choosing where in the chart a step goes: by dragging it near a slot, by a click on one, or with the arrow keys. */
import { LAYERS, element, pill, shape } from '../canvas/cells.js';
import { isInside, nameOf, pathOf } from '../canvas/chart.js';

/** @typedef {import('../canvas/chart.js').Slot} Slot */
/** @typedef {import('../canvas/chart.js').Point} Point */

const EDGE = 36;
const SCROLL_STEP = 10;
const SCROLL_PAUSE = 20;

/** @param {Slot} slot @returns {import('./task.js').Place} */
export const placeOf = (slot) => ({ list: pathOf(slot.path), index: slot.index, isBranch: slot.branch });

/** @param {Slot} slot */
function laneOf(slot) {
  const name = String(pathOf(slot.path).at(-1));
  if (slot.branch) return 'new branch';
  return /^\d/.test(name) ? `branch ${Number(name) + 1}` : name;
}

/** @param {import('../canvas/canvas.js').Canvas} canvas @param {Point} client */
function isOver(canvas, { x, y }) {
  const { left, right, top, bottom } = canvas.surface.getBoundingClientRect();
  return x >= left && x <= right && y >= top && y <= bottom;
}

/**
 * Pans the chart while a drag stays near its edge, until the function that it returns is called.
 * @param {import('../canvas/canvas.js').Canvas} canvas @param {(client: Point) => void} [onPan]
 */
export function panAtEdges(canvas, onPan) {
  const ended = new AbortController();
  /** @type {Point | undefined} */
  let at;
  addEventListener('pointermove', ({ x, y }) => (at = { x, y }), { signal: ended.signal });
  /** @param {number} place @param {number} start @param {number} end */
  const push = (place, start, end) => SCROLL_STEP * (Number(place < start + EDGE) - Number(place > end - EDGE));
  const timer = setInterval(() => {
    const { left, right, top, bottom } = canvas.surface.getBoundingClientRect();
    if (!at || at.x < left || at.x > right) return;
    const isWider = canvas.chart.width * canvas.paper.scale().sx > right - left;
    if (canvas.viewport.pan(isWider ? push(at.x, left, right) : 0, push(at.y, top, bottom))) onPan?.(at);
  }, SCROLL_PAUSE);
  return () => {
    clearInterval(timer);
    ended.abort();
  };
}

export class Slots {
  #canvas;
  /** @type {Slot[]} */
  #open = [];
  /** @type {import('@joint/core').dia.Cell<any>[]} */
  #cells = [];
  /** @type {Slot | undefined} */
  chosen;

  /** @param {import('../canvas/canvas.js').Canvas} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** @param {string} [moved] the path of a step, which cannot go inside itself */
  show(moved) {
    this.hide();
    const { chart, joint, graph } = this.#canvas;
    this.#open = chart.slot.filter((slot) => !moved || !isInside(slot.path, moved));
    this.#cells = this.#open.map((slot, index) => {
      const before = this.#canvas.node(`${slot.path}/${slot.index - 1}`);
      const label = `${laneOf(slot)}, ${before ? `after ${nameOf(before)}` : 'first'}`;
      const attributes = {
        id: `slot${index}`,
        role: 'option',
        'aria-label': label,
        'data-at': `${slot.path}/${slot.index}`,
      };
      const name = slot.path === '/steps' ? [] : [pill('lane', laneOf(slot), 28 + laneOf(slot).length * 5.8)];
      const parts = [shape('circle', { r: 8 }), shape('path', { d: 'M-4 0H4M0 -4V4' }), ...name];
      return element(joint, { ...slot, width: 0, height: 0 }, LAYERS.slot, [shape('g.slot', attributes, parts)]);
    });
    graph.addCells(this.#cells);
  }

  hide() {
    this.#canvas.graph.removeCells(this.#cells);
    this.#cells = [];
    this.#open = [];
    this.chosen = undefined;
    this.#canvas.showSelection();
  }

  /** @param {Slot | undefined} slot */
  #choose(slot) {
    const { surface } = this.#canvas;
    this.chosen = slot;
    for (const each of surface.querySelectorAll('.slot')) {
      each.ariaSelected = String(slot && each.id === `slot${this.#open.indexOf(slot)}`);
      if (each.ariaSelected === 'true') surface.setAttribute('aria-activedescendant', each.id);
    }
  }

  /** Chooses the slot that is nearest to the pointer, or none when that is outside the chart. @param {Point} client */
  aim(client) {
    const point = this.#canvas.paper.clientToLocalPoint(client);
    const byDistance = this.#open.toSorted((a, b) => point.distance(a) - point.distance(b));
    this.#choose(isOver(this.#canvas, client) ? byDistance[0] : undefined);
  }

  /** @param {number} index in the chart's order */
  #show(index) {
    const slot = this.#open[Math.min(Math.max(index, 0), this.#open.length - 1)];
    this.#choose(slot);
    if (slot) this.#canvas.viewport.reveal({ x: slot.x - 40, y: slot.y - 60, width: 80, height: 120 });
  }

  /** Begins after a node, or else at the end. @param {string | null} path */
  start(path) {
    const index = this.#open.findIndex((slot) => `${slot.path}/${slot.index - 1}` === path);
    this.#show(path === '/inputs' ? 0 : index < 0 ? Infinity : index);
  }

  /** @param {number} steps */
  step(steps) {
    this.#show((this.chosen ? this.#open.indexOf(this.chosen) : 0) + steps);
  }
}
