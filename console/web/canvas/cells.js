/* The parts of a chart as JointJS cells. Their markup is data, never parsed, and canvas.css gives it its looks. */
import { nameOf } from './chart.js';
import { isTaken } from './path.js';

/** @typedef {import('@joint/core').dia.MarkupNodeJSON} Markup */
/** @typedef {import('./chart.js').ChartNode} ChartNode */
/** @typedef {import('./chart.js').Mistake} Mistake */
/** @typedef {import('./path.js').Mark} Mark */
/** @typedef {typeof import('@joint/core')} Joint */

export const LAYERS = { frame: 1, edge: 2, node: 3, wire: 4, slot: 5, held: 6 };
const HEAD = 44;
const INSET = 12;
const ROW = 18;
const CORNER = 8;

/**
 * @param {string} selector a tag and its classes
 * @param {Record<string, string | number>} attributes
 * @param {string | Markup[]} [content]
 * @returns {Markup}
 */
export function shape(selector, attributes, content) {
  const [tagName, ...classes] = selector.split('.');
  const inner = typeof content === 'string' ? { textContent: content } : { children: content };
  return { tagName, className: classes.join(' '), attributes, ...inner };
}

/** @param {Joint} joint @param {import('./chart.js').Box} box @param {number} z @param {Markup[]} markup */
export function element(joint, { x, y, width, height }, z, markup, more = {}) {
  return new joint.dia.Element({ type: 'part', position: { x, y }, size: { width, height }, z, markup, ...more });
}

/** @param {Joint} joint @param {import('./chart.js').Point[]} points @param {string} classes @param {number} z */
export function line(joint, points, classes, z) {
  return new joint.dia.Link({
    type: 'line',
    source: points[0],
    target: points.at(-1),
    vertices: points.slice(1, -1),
    connector: { name: 'rounded', args: { radius: CORNER } },
    markup: [{ ...shape(`path.${classes}`, {}), selector: 'line' }],
    attrs: { line: { connection: true } },
    z,
  });
}

/** Words on a rounded ground that ends at `right`. @param {string} kind @param {string} text @param {number} right */
export function pill(kind, text, right, y = 0) {
  const width = Math.max(18, Math.round(text.length * 5.8) + 12);
  return shape(`g.pill.${kind}`, { transform: `translate(${right - width} ${y - 9})` }, [
    shape('rect', { width, height: 18, rx: 9 }),
    shape('text', { x: width / 2, y: 12.5 }, text),
  ]);
}

/** @param {ChartNode} node @param {import('./chart.js').Port} port @param {'input' | 'output'} side */
function portShape(node, port, side) {
  const inwards = side === 'input' ? 1 : -1;
  const state = port.value ? 'wired' : port.required ? 'wanted' : 'free';
  const reach = port.label ? node.width / 2 : INSET;
  const place = `translate(${port.x - node.x} ${port.y - node.y})`;
  const attributes = { transform: place, magnet: 'true', 'data-side': side, 'data-port': port.name };
  const note = (port.label && (port.note ?? port.type)) || '';
  const words = [shape('tspan', {}, port.label), shape('tspan', {}, note && '  '), shape('tspan.note', {}, note)];
  const parts = [
    shape('rect', { x: inwards > 0 ? -10 : -reach, y: -ROW / 2, width: reach + 10, height: ROW }),
    shape('circle', { r: 4.5 }),
    shape('text', { x: inwards * INSET, y: 4 }, inwards > 0 ? words : words.toReversed()),
  ];
  // A link finds its ends by their selectors.
  return { ...shape(`g.port.${side}.${state}`, attributes, parts), selector: side + node[side].indexOf(port) };
}

/** @param {ChartNode} node @param {Mistake[]} mistakes @param {Mark | undefined} mark */
function nodeShapes(node, mistakes, mark) {
  const { width, height } = node;
  const hasRows = height > HEAD;
  return [
    shape('rect.halo', { x: -4, y: -4, width: width + 8, height: height + 8, rx: CORNER + 4 }),
    shape('rect.body', { width, height, rx: CORNER }),
    shape('rect.head', { width, height: HEAD, rx: CORNER }),
    ...(hasRows ? [shape('rect.head', { y: HEAD - CORNER, width, height: CORNER })] : []),
    shape('rect.outline', { width, height, rx: CORNER }),
    shape('text.kind', { x: INSET, y: 17 }, node.kind.replace('_', ' ')),
    shape('text.detail', { x: width - INSET, y: mark?.note || mistakes.length ? 20 : 17 }, node.detail ?? ''),
    shape('text.title', { x: INSET, y: 34 }, node.label),
    ...node.input.map((port) => portShape(node, port, 'input')),
    ...node.output.map((port) => portShape(node, port, 'output')),
    ...(mistakes.length ? [pill('count', `! ${mistakes.length}`, width - INSET)] : []),
    ...(mark?.note && !mistakes.length ? [pill('mark', mark.note, width - INSET)] : []),
  ];
}

/**
 * @param {Joint} joint @param {ChartNode} node @param {string} id in the document
 * @param {Mistake[]} mistakes @param {Map<string, Mark> | null} marks
 */
export function nodeCell(joint, node, id, mistakes, marks) {
  const mark = marks?.get(node.path);
  const trouble = mistakes.length && (mistakes.every((mistake) => mistake.warning) ? 'doubtful' : 'mistaken');
  const classes = [`kind-${node.kind}`, trouble, marks && (mark?.state ?? 'unreached')].filter(Boolean).join('.');
  const label = [nameOf(node), mark?.state, ...mistakes.map((mistake) => mistake.message)].filter(Boolean).join('; ');
  const attributes = { id, role: 'option', 'aria-label': label, 'data-path': node.path };
  const markup = [shape(`g.node.${classes}`, attributes, nodeShapes(node, mistakes, mark))];
  return element(joint, node, LAYERS.node, markup, { id: node.path });
}

/** @param {Joint} joint @param {import('./chart.js').Frame} frame */
export function frameCell(joint, frame) {
  return element(joint, frame, LAYERS.frame, [
    shape(`g.frame.kind-${frame.kind}`, { 'aria-hidden': 'true' }, [
      shape('rect', { width: frame.width, height: frame.height, rx: CORNER + 2 }),
      shape('text', { x: 10, y: 13 }, frame.label),
    ]),
  ]);
}

/** @param {Joint} joint @param {import('./chart.js').Edge} edge @param {Map<string, Mark> | null} marks */
export function edgeCells(joint, edge, marks) {
  const isOnPath = marks && isTaken(edge, marks);
  const classes = `edge.${edge.kind}${marks ? (isOnPath ? '.taken' : '.unreached') : ''}`;
  const z = LAYERS.edge + (isOnPath ? 0.5 : 0);
  const [before, end] = edge.point.slice(-2);
  const trimmings = [];
  if (edge.arrow && end) {
    const angle = (Math.atan2(end.y - before.y, end.x - before.x) * 180) / Math.PI;
    trimmings.push(
      shape('path', { d: 'M0 0L-8 4.5V-4.5Z', transform: `translate(${end.x} ${end.y}) rotate(${angle})` }),
    );
  }
  if (edge.label) trimmings.push(shape('text', { x: edge.labelX ?? 0, y: edge.labelY ?? 0 }, edge.label));
  const origin = { x: 0, y: 0, width: 0, height: 0 };
  return [
    line(joint, edge.point, classes, z),
    element(joint, origin, z, [shape(`g.${classes}`, { 'aria-hidden': 'true' }, trimmings)]),
  ];
}
