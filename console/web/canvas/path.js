/* The way that a job took through its chart. */
import { duration } from '../ui/format.js';
import { RESULT, START, isInside } from './chart.js';

/**
 * @typedef {object} Mark
 * @property {string} state done, failed, running or cancelled
 * @property {string} [note]
 * @property {string} [reason] why it failed
 * @property {boolean} [hasCaught] of a `try`
 * @property {string[]} [exits] of an `if`: the labels of the edges that it took
 */
/** @typedef {{code: string, reason: string, step?: string}} Failure */
/**
 * @typedef {{step: string, startedAt: string, endedAt: string, inputs?: string, outputs?: string, fault?: Failure}} Row
 */
/** @typedef {{state: string, steps: Row[], at?: string, fault?: Failure}} Trace */

/** @param {import('./chart.js').ChartNode} node @param {Row[]} rows @returns {Mark} */
function markOf(node, rows) {
  const { fault } = rows[rows.length - 1];
  const spent = rows.reduce((sum, row) => sum + Date.parse(row.endedAt) - Date.parse(row.startedAt), 0);
  const exits =
    node.kind === 'if' ? [...new Set(rows.map((row) => (row.outputs === 'true' ? 'yes' : 'no')))] : undefined;
  const said = fault ? 'failed' : (exits?.join(', ') ?? (spent ? duration(spent) : '< 1 ms'));
  return {
    state: fault ? 'failed' : 'done',
    note: rows.length > 1 ? `${rows.length} × · ${said}` : said,
    reason: fault && `${fault.code}: ${fault.reason}`,
    exits,
  };
}

/** @param {import('./chart.js').Chart} chart @param {Trace} job */
export function marksOf(chart, job) {
  /** @type {Map<string | undefined, Row[]>} */
  const rows = new Map(chart.node.map((node) => [node.step, []]));
  for (const row of job.steps) rows.get(row.step)?.push(row);
  const running = new Set(job.at?.split('; ').map((place) => place.split(': ')[0]));

  /** @type {Map<string, Mark>} */
  const marks = new Map([[START, { state: 'done' }]]);
  for (const node of chart.node.filter((each) => each.step)) {
    const own = rows.get(node.step) ?? [];
    if (running.has(node.step ?? '')) marks.set(node.path, { state: 'running', note: 'running' });
    else if (own.length) marks.set(node.path, markOf(node, own));
    else if (node.step === job.fault?.step) marks.set(node.path, { state: job.state, reason: job.fault?.reason });
  }
  if (job.state === 'done' && !marks.has(RESULT)) marks.set(RESULT, { state: 'done' });

  // A step that holds others has a row only once it has ended, if at all.
  const reached = [...marks];
  for (const node of chart.node.filter((each) => !marks.has(each.path))) {
    const inner = reached.filter(([path]) => isInside(path, node.path));
    if (inner.length)
      marks.set(node.path, { state: inner.some(([, mark]) => mark.state === 'running') ? 'running' : 'done' });
  }

  const guards = chart.edge.filter((edge) => edge.kind === 'error').map((edge) => edge.from);
  for (const { path } of chart.node.filter((node) => rows.get(node.step)?.some((row) => row.fault))) {
    const [innermost] = guards.filter((guard) => isInside(path, `${guard}/try`)).sort((a, b) => b.length - a.length);
    const mark = marks.get(innermost);
    if (mark) mark.hasCaught = true;
  }
  return marks;
}

/** @param {import('./chart.js').Edge} edge @param {Map<string, Mark>} marks */
export function isTaken(edge, marks) {
  const from = marks.get(edge.from);
  if (!from || !marks.has(edge.to)) return false;
  if (edge.kind === 'error' && !isInside(edge.to, `${edge.from}/catch`)) return Boolean(from.hasCaught);
  if (isInside(edge.to, edge.from)) return true;
  if (edge.from === edge.to && from.exits) return from.exits.includes(edge.label ?? '');
  return from.state === 'done';
}
