/* A flowchart as the server lays it out. A `path` is a JSON pointer into the task's YAML, and a node's is its id. */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Box */
/**
 * An input's `value` is what is written at its `path`; an output's is the expression that reads it.
 * @typedef {Point & {name: string, label: string, note?: string, type?: string, description?: string,
 *   required: boolean, path?: string, value?: string}} Port
 */
/**
 * @typedef {Box & {path: string, step?: string, kind: string, label: string, detail?: string, description?: string,
 *   line: number, input: Port[], output: Port[]}} ChartNode
 */
/** @typedef {Box & {path: string, kind: string, label: string}} Frame */
/**
 * @typedef {{from: string, to: string, kind: string, arrow: boolean, point: Point[], label?: string, labelX?: number,
 *   labelY?: number}} Edge
 */
/** @typedef {{from: string, output: string, to: string, input: string}} Wire */
/** @typedef {Point & {path: string, index: number, branch?: boolean}} Slot */
/**
 * @typedef {{task: string, width: number, height: number, node: ChartNode[], frame: Frame[], edge: Edge[],
 *   wire: Wire[], slot: Slot[]}} Chart
 */
/** @typedef {{file: string, line: number, column: number, message: string, warning: boolean, node?: string}} Mistake */

export const START = '/inputs';
export const RESULT = '/result';

/** @param {ChartNode} node */
export const isStep = (node) => node.path !== START && node.path !== RESULT;

/** @param {string} pointer @returns {string[]} */
export function pathOf(pointer) {
  return pointer
    .split('/')
    .slice(1)
    .map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** @param {(string | number)[]} path */
export function pointerTo(path) {
  return path.map((name) => `/${String(name).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** @param {string} pointer @param {string} outer */
export const isInside = (pointer, outer) => pointer.startsWith(`${outer}/`);

/** @param {ChartNode} node */
export const nameOf = (node) => `${node.kind.replace('_', ' ')} ${node.label}`.trim();
