/* Lines over the last minutes. The legend has each line's latest value, or the one under the pointer. */
import { h, svg } from './dom.js';

const SIDE = 100; // of the drawing, which is stretched to its box

/**
 * @typedef {object} Line
 * @property {string} name
 * @property {'busy' | 'good' | 'warn' | 'bad'} tone
 */

/** @typedef {{time: number, values: (number | undefined)[]}} Point a value for each line; `undefined` leaves a gap */

/**
 * The least of 1, 2, 4, 6, 10, 20 ... that is no less, so that its half is round too.
 * @param {number} value
 */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 4, 6].find((factor) => unit * factor >= value) ?? 10);
}

/**
 * @param {Line[]} lines
 * @param {(value: number | undefined) => string} format
 * @param {{whole?: boolean}} [options] whether the values are whole numbers
 */
export function plot(lines, format, { whole } = {}) {
  const readings = lines.map(() => h('strong'));
  const paths = lines.map((line) => svg('path', { class: line.tone }));
  const marker = svg('line.marker', { y1: 0, y2: SIDE, visibility: 'hidden' });
  const rules = svg('path.rules', { d: [0, SIDE / 2, SIDE].map((y) => `M0 ${y}H${SIDE}`).join('') });
  const box = { viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' };
  const drawing = svg('svg', box, rules, marker, [...paths].reverse());
  const scale = h('div.scale', { 'aria-hidden': 'true' });
  const start = h('span');
  const legend = lines.map((line, index) => h('span', { class: line.tone }, `${line.name} `, readings[index]));
  const times = h('div.times', { 'aria-hidden': 'true' }, start, h('span', 'now'));
  const element = h('figure.plot', h('figcaption', legend), scale, drawing, times);

  /** @type {(Point & {x: number})[]} */
  let shown = [];
  /** @type {number | undefined} */
  let pointer;

  function read() {
    const x = pointer ?? SIDE;
    const [point] = [...shown].sort((left, right) => Math.abs(left.x - x) - Math.abs(right.x - x));
    readings.forEach((reading, index) => (reading.textContent = format(point?.values[index])));
    marker.setAttribute('visibility', point && pointer !== undefined ? 'visible' : 'hidden');
    for (const name of ['x1', 'x2']) marker.setAttribute(name, String(point?.x ?? 0));
  }

  drawing.addEventListener('pointermove', (event) => {
    const { left, width } = drawing.getBoundingClientRect();
    pointer = ((event.clientX - left) / width) * SIDE;
    read();
  });
  drawing.addEventListener('pointerleave', () => {
    pointer = undefined;
    read();
  });

  /** @param {Point[]} points the oldest first */
  function draw(points) {
    const end = points.at(-1)?.time ?? 0;
    const minutes = Math.max(1, Math.ceil((end - (points[0]?.time ?? 0)) / 60_000));
    const top = ceiling(Math.max(whole ? 2 : 0, ...points.flatMap((point) => point.values.map((value) => value ?? 0))));
    shown = points.map((point) => ({ ...point, x: SIDE * (1 - (end - point.time) / (minutes * 60_000)) }));
    paths.forEach((path, index) => {
      const moves = shown.map(({ x, values }, place) => {
        const value = values[index];
        if (value === undefined) return '';
        const to = `${x.toFixed(2)} ${(SIDE * (1 - value / top)).toFixed(2)}`;
        if (shown[place - 1]?.values[index] !== undefined) return `L${to}`;
        return shown[place + 1]?.values[index] === undefined ? `M${to}h-2` : `M${to}`;
      });
      path.setAttribute('d', moves.join(''));
    });
    scale.replaceChildren(...[top, top / 2, 0].map((value) => h('span', value ? format(value) : '0')));
    start.textContent = `${minutes} min ago`;
    read();
  }

  return { element, draw };
}
