/* Wiring by dragging, from an output to an input or the other way. A wire that ends on a node, and not on one of its
 * ports, takes the port that fits, or makes one: so the start gains inputs, and the result outputs. */
import { LAYERS, line } from '../canvas/cells.js';
import { RESULT, START, isInside, pathOf } from '../canvas/chart.js';
import { KINDS } from './steps.js';
import { addInputFor, addOutputFor, freeName, put } from './task.js';

/** @typedef {import('../canvas/chart.js').ChartNode} ChartNode */
/** @typedef {import('../canvas/chart.js').Port} Port */
/** @typedef {{node: ChartNode, port?: Port}} End */
/** @typedef {(text: string) => string} Edit */

/**
 * Whether one node's outputs may reach an input of another. The check knows which of them are sure to be set.
 * @param {import('../canvas/chart.js').Chart} chart
 * @param {ChartNode} from
 * @param {ChartNode} to
 * @param {string} [input]
 */
export function mayFeed(chart, from, to, input) {
  if (input === 'collect' && to.kind === 'for_each' && (from === to || isInside(from.path, to.path))) return true;
  return chart.node.indexOf(from) < chart.node.indexOf(to);
}

/** @param {Port[]} ports @param {Port} like */
function fitting(ports, like) {
  return ports.find(({ name }) => name === like.name) ?? ports.find(({ type }) => type && type === like.type);
}

/** @param {End} from @param {End} to @returns {Edit | undefined} */
function wire(from, to) {
  if (!from.port) {
    const input = to.port;
    if (!input?.path) return undefined;
    const path = pathOf(input.path);
    const port =
      from.node.path === START
        ? from.node.output.find(({ name }) => name === input.name)
        : fitting(from.node.output, input);
    if (port) return wire({ ...from, port }, to);
    const like = { name: input.label ? input.name : 'value', type: input.type };
    return from.node.path === START ? (text) => addInputFor(text, like, path) : undefined;
  }
  const output = from.port;
  const value = output.value ?? '';
  const free = to.node.input.filter((port) => !port.value);
  const names = KINDS[to.node.kind]?.names;
  const isResult = to.node.path === RESULT;
  const other = names ? free.find((port) => port.label) : isResult ? undefined : free[0];
  const path = (to.port ?? fitting(free, output) ?? other)?.path;
  if (path) return (text) => put(text, pathOf(path), value);
  if (isResult) return (text) => addOutputFor(text, output);
  if (!names) return undefined;
  const mapping = [...pathOf(to.node.path), names];
  return (text) => put(text, [...mapping, freeName(text, mapping, output.name)], value);
}

/**
 * @param {import('../canvas/canvas.js').Canvas} canvas
 * @param {(edit: Edit, selected: string) => void} onWire
 */
export function letPortsWire(canvas, onWire) {
  /**
   * @param {Element | null | undefined} magnet
   * @param {import('@joint/core').dia.CellView} view
   * @param {Element | null} [other]
   */
  function plan(magnet, view, other) {
    const first = canvas.portOf(magnet);
    const node = canvas.nodeOf(view);
    const second = canvas.portOf(other) ?? (node && { node, side: undefined });
    if (!first || !second || first.side === second.side) return undefined;
    /** @type {End[]} */
    const [from, to] = first.side === 'output' ? [first, second] : [second, first];
    const edit = mayFeed(canvas.chart, from.node, to.node, to.port?.name) && wire(from, to);
    return edit ? { edit, selected: to.node.path } : undefined;
  }

  /** @type {Element | undefined} */
  let start;
  const origin = { x: 0, y: 0 };
  /** @type {import('@joint/core').dia.Paper.Options} */
  const options = {
    linkPinning: false,
    markAvailable: true,
    magnetThreshold: 1,
    defaultLink: (_, magnet) => {
      start = magnet;
      return line(canvas.joint, [origin, origin], 'wire.loose', LAYERS.held);
    },
    defaultAnchor: (view, magnet) => {
      const { x, y } = canvas.portOf(magnet)?.port ?? view.model.getBBox().center();
      return new canvas.joint.g.Point(x, y);
    },
    defaultConnectionPoint: { name: 'anchor' },
    validateConnection: (_, magnet, view, other) => Boolean(view && plan(magnet, view, other)),
    highlighting: {
      default: { name: 'addClass', options: { className: 'aimed' } },
      magnetAvailability: { name: 'addClass', options: { className: 'available' } },
      elementAvailability: false,
    },
  };
  Object.assign(canvas.paper.options, options);
  canvas.paper.on('link:connect', (link, _, view, magnet) => {
    const planned = plan(start, view, magnet);
    link.model.remove();
    if (planned) onWire(planned.edit, planned.selected);
  });
}
