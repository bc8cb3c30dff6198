/* Panning and zooming. The chart is kept fitted to its frame until the visitor zooms. */

const SMALLEST = 0.2;
const LARGEST = 2;
/** Unasked, a chart shrinks no further to fit. Scrolling down is less bother than across. */
const [LEGIBLE_ACROSS, LEGIBLE_DOWN] = [0.5, 0.8];
const MARGIN = 24;

/** @param {number} value @param {number} a @param {number} b */
const between = (value, a, b) => Math.min(Math.max(value, Math.min(a, b)), Math.max(a, b));

export class Viewport {
  #paper;
  #size = { width: 1, height: 1 };
  /** @type {'legible' | 'whole' | null} */
  #fit = 'legible';

  /** @param {import('@joint/core').dia.Paper} paper */
  constructor(paper) {
    this.#paper = paper;
    paper.el.addEventListener('wheel', (event) => this.#onWheel(event), { passive: false });
  }

  get #scale() {
    return this.#paper.scale().sx;
  }

  /** Call it when the chart or the frame has a new size. @param {{width: number, height: number}} size */
  adapt(size = this.#size) {
    const widening = size.width - this.#size.width;
    this.#size = size;
    const { clientWidth, clientHeight } = this.#paper.el;
    if (!clientWidth) return;
    if (!this.#fit) {
      this.pan((-widening * this.#scale) / 2, 0);
      return;
    }
    const [across, down] = [clientWidth / size.width, clientHeight / size.height];
    const legible = [Math.max(across, LEGIBLE_ACROSS), Math.max(down, LEGIBLE_DOWN)];
    const scale = Math.min(1, ...(this.#fit === 'whole' ? [across, down] : legible));
    this.#paper.scale(scale);
    this.#paper.translate(Math.round((clientWidth - size.width * scale) / 2), this.#paper.translate().ty);
    this.pan(0, 0);
  }

  showAll() {
    this.#fit = 'whole';
    this.adapt();
  }

  /** Keeps the chart from leaving the frame, and tells whether it moved. @param {number} x @param {number} y */
  pan(x, y) {
    const { clientWidth, clientHeight } = this.#paper.el;
    const { tx, ty } = this.#paper.translate();
    const left = between(tx + x, 0, clientWidth - this.#size.width * this.#scale);
    const top = between(ty + y, 0, Math.min(0, clientHeight - this.#size.height * this.#scale));
    this.#paper.translate(left, top);
    return left !== tx || top !== ty;
  }

  /** @param {number} factor @param {import('./chart.js').Point} [client] what stays put; by default the middle */
  zoom(factor, client) {
    const frame = this.#paper.el.getBoundingClientRect();
    const point = this.#paper.clientToLocalPoint(
      client ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 },
    );
    this.#fit = null;
    this.#paper.scaleUniformAtPoint(between(this.#scale * factor, SMALLEST, LARGEST), point);
    this.pan(0, 0);
  }

  /** @param {import('./chart.js').Box} box */
  reveal({ x, y, width, height }) {
    const { clientWidth, clientHeight } = this.#paper.el;
    const shown = this.#paper.localToPaperRect({ x, y, width, height });
    /** @param {number} start @param {number} length @param {number} room */
    const needed = (start, length, room) => Math.max(MARGIN - start, Math.min(0, room - MARGIN - start - length));
    this.pan(needed(shown.x, shown.width, clientWidth), needed(shown.y, shown.height, clientHeight));
  }

  /** At the chart's end the wheel scrolls the page again. @param {WheelEvent} event */
  #onWheel(event) {
    const unit = event.deltaMode ? 16 : 1;
    if (event.ctrlKey) this.zoom(2 ** between((-event.deltaY * unit) / 100, -0.25, 0.25), event);
    if (event.ctrlKey || this.pan(-event.deltaX * unit, -event.deltaY * unit)) event.preventDefault();
  }
}
