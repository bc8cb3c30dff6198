/* Bringing a step into the chart, and moving one within it. */
import { LAYERS } from '../canvas/cells.js';
import { isStep, nameOf } from '../canvas/chart.js';
import { h } from '../ui/dom.js';
import { Slots, panAtEdges, placeOf } from './slots.js';

/**
 * What is being placed.
 * @typedef {{name: string, moved?: string, drop: (place: import('./task.js').Place) => void}} Load
 */

const DRAG_THRESHOLD = 5;

export class Placing {
  #canvas;
  #slots;
  /** @type {{load: Load, ended: AbortController} | undefined} */
  #current;
  /** What to do next, while a place is chosen without dragging. */
  advice = h('div.advice', { role: 'status' });

  /**
   * @param {import('../canvas/canvas.js').Canvas} canvas
   * @param {(node: import('../canvas/chart.js').ChartNode) => Load} loadOf for a step that is moved
   */
  constructor(canvas, loadOf) {
    this.#canvas = canvas;
    this.#slots = new Slots(canvas);
    this.#letStepsMove(loadOf);
  }

  /** @param {Load} load */
  #begin(load) {
    this.cancel();
    this.#current = { load, ended: new AbortController() };
    const { signal } = this.#current.ended;
    this.#slots.show(load.moved);
    /** @param {KeyboardEvent} event */
    const onEscape = (event) => {
      if (event.key !== 'Escape') return;
      event.preventDefault();
      this.cancel();
    };
    addEventListener('keydown', onEscape, { signal, capture: true });
    addEventListener('pointercancel', () => this.cancel(), { signal });
    return signal;
  }

  /** @param {Load} load */
  #beginDrag(load) {
    const signal = this.#begin(load);
    addEventListener('pointermove', (event) => this.#slots.aim(event), { signal });
    signal.addEventListener(
      'abort',
      panAtEdges(this.#canvas, (client) => this.#slots.aim(client)),
    );
    return signal;
  }

  cancel() {
    if (!this.#current) return;
    this.#current.ended.abort();
    this.#current = undefined;
    this.#slots.hide();
    this.advice.replaceChildren();
  }

  #drop() {
    const [load, slot] = [this.#current?.load, this.#slots.chosen];
    this.cancel();
    if (load && slot) load.drop(placeOf(slot));
  }

  /** Call it when the chart has been drawn anew. */
  refresh() {
    if (!this.#current) return;
    this.#slots.show(this.#current.load.moved);
    if (this.advice.hasChildNodes()) this.#slots.start(this.#canvas.selected);
  }

  /** Asks for a place, which a click or the keys then give. @param {Load} load */
  ask(load) {
    const { surface } = this.#canvas;
    const signal = this.#begin(load);
    this.advice.append(h('strong', load.name), ' Click a place, or use ↑ ↓ and Enter. Esc cancels.');
    surface.focus();
    this.#slots.start(load.moved ?? this.#canvas.selected);
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      const steps = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity }[
        event.key
      ];
      if (steps) this.#slots.step(steps);
      else if (event.key === 'Enter' || event.key === ' ') this.#drop();
      else return;
      event.preventDefault();
    };
    /** @param {unknown} _ @param {import('@joint/core').dia.Event} event */
    const onClick = (_, event) => {
      this.#slots.aim({ x: event.clientX ?? 0, y: event.clientY ?? 0 });
      this.#drop();
    };
    const clicks = {
      'element:pointerclick': onClick,
      'blank:pointerclick': (/** @type {any} */ event) => onClick(null, event),
    };
    this.#canvas.paper.on(clicks);
    signal.addEventListener('abort', () => this.#canvas.paper.off(/** @type {any} */ (clicks)));
    surface.addEventListener('keydown', onKey, { signal, capture: true });
    surface.addEventListener('pointermove', (event) => this.#slots.aim(event), { signal });
    const holdsFocus = () => surface.parentElement?.matches(':focus-within');
    addEventListener('focusin', () => holdsFocus() || this.cancel(), { signal });
  }

  /** Lets an item of the palette be dragged, or pressed. @param {HTMLElement} item @param {Load} load */
  offer(item, load) {
    let wasDragged = false;
    item.addEventListener('click', (event) => (wasDragged && event.detail) || this.ask(load));
    item.addEventListener('pointerdown', (down) => {
      wasDragged = false;
      if (down.button || down.pointerType === 'touch') return;
      const pressed = new AbortController();
      /** @param {PointerEvent} event */
      const onMove = (event) => {
        if (Math.hypot(event.x - down.x, event.y - down.y) < DRAG_THRESHOLD) return;
        pressed.abort();
        wasDragged = true;
        this.#carry(item, load, event);
      };
      addEventListener('pointermove', onMove, { signal: pressed.signal });
      addEventListener('pointerup', () => pressed.abort(), { signal: pressed.signal });
    });
  }

  /** @param {HTMLElement} item @param {Load} load @param {PointerEvent} first */
  #carry(item, load, first) {
    const signal = this.#beginDrag(load);
    const ghost = document.body.appendChild(h('div.carried', { class: item.className }, load.name));
    /** @param {PointerEvent} event */
    const follow = ({ x, y }) => (ghost.style.translate = `${x + 14}px ${y + 14}px`);
    follow(first);
    this.#slots.aim(first);
    addEventListener('pointermove', follow, { signal });
    addEventListener('pointerup', () => this.#drop(), { signal });
    signal.addEventListener('abort', () => ghost.remove());
  }

  /** @param {(node: import('../canvas/chart.js').ChartNode) => Load} loadOf */
  #letStepsMove(loadOf) {
    const canvas = this.#canvas;
    /** @type {import('../canvas/chart.js').Point | undefined} */
    let pressed;
    canvas.paper.on({
      'element:pointerdown': (_, __, x, y) => (pressed = { x, y }),
      'element:pointermove': (view, event, x, y) => {
        const node = canvas.nodeOf(view);
        if (!pressed || !node || !isStep(node) || Math.hypot(x - pressed.x, y - pressed.y) < DRAG_THRESHOLD) return;
        pressed = undefined;
        this.#beginDrag({ ...loadOf(node), name: nameOf(node) });
        this.#slots.aim({ x: event.clientX ?? 0, y: event.clientY ?? 0 });
        view.el.classList.add('held');
        view.model.set('z', LAYERS.wire);
      },
      'element:pointerup': (view) => {
        const node = canvas.nodeOf(view);
        if (!node) return;
        const wasHeld = view.el.classList.contains('held');
        view.model.position(node.x, node.y).set('z', LAYERS.node);
        view.el.classList.remove('held');
        if (wasHeld) this.#drop();
      },
    });
  }
}
