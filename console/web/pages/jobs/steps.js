/* A job's trace: a row for each step that has ended, which opens to show its data. */
import { h } from '../../ui/dom.js';
import { duration, time } from '../../ui/format.js';
import { badge, facts } from '../../ui/parts.js';
import { viewer } from '../../ui/viewer.js';

/** @type {Record<string, string>} */
const OUTCOMES = {
  not_sent: 'The call was not sent.',
  rejected: 'The call was rejected.',
  unknown: 'The call may have taken effect.',
};

/** @param {any} fault */
export function failure({ code, reason, step, outcome }) {
  const notes = [step && `At ${step}.`, OUTCOMES[outcome]].filter(Boolean).join(' ');
  return h('div.problem.failure', h('strong', code), h('p', reason), notes && h('p.muted', notes));
}

/** @param {any} step */
function details(step) {
  /** @type {(title: string, json: string | undefined) => import('../../ui/dom.js').Child} */
  const data = (title, json) => json !== undefined && h('div', h('h3', title), viewer(json, title));
  return h(
    'div.stack',
    h('code.muted', step.step),
    facts([['Began', time(step.startedAt)], ['Attempts', step.attempts]]),
    step.fault && failure({ ...step.fault, step: undefined }),
    data('Inputs', step.inputs),
    data('Outputs', step.outputs),
  );
}

/** The turn of each loop around a step, counted from 1. @param {string} iteration */
function turnsOf(iteration) {
  const turns = iteration.split('/').filter((part) => /^\d+$/.test(part));
  return turns.length > 0 && h('small.muted', ` turn ${turns.map((turn) => Number(turn) + 1).join('.')}`);
}

/** The trace has a step that holds others after them, since it ends later. This puts it first. @param {any[]} steps */
function inReadingOrder(steps) {
  /** @type {any[]} */
  const ordered = [];
  for (const outer of steps) {
    /** @param {any} inner */
    const isWithin = ({ step, iteration }) =>
      step.startsWith(`${outer.step}.`) && (!outer.iteration || `${iteration}/`.startsWith(`${outer.iteration}/`));
    const first = ordered.findIndex(isWithin);
    ordered.splice(first < 0 ? ordered.length : first, 0, outer);
  }
  return ordered;
}

/** @param {(step: string) => void} onOpen gets the step's place in its task */
export function stepList(onOpen) {
  const element = h('div.job-steps');
  const nothing = h('p.muted', 'No step has ended.');
  /** @type {Map<string, {step: any, row: HTMLDetailsElement, bar: HTMLElement}>} */
  let rows = new Map();

  /** @param {any} step */
  function makeRow(step) {
    const bar = h('i', { class: step.fault ? 'bad' : 'good' });
    const taken = duration(Date.parse(step.endedAt) - Date.parse(step.startedAt));
    const label = h('span', step.label, turnsOf(step.iteration), step.fault && [' ', badge('failed')]);
    const onclick = () => onOpen(step.step);
    const row = h('details', h('summary', { onclick }, label, h('span.span', bar), h('span.muted', taken)));
    row.addEventListener('toggle', () => row.append(details(step)), { once: true });
    return { step, row, bar };
  }

  /**
   * Rows that were there stay as they are, open or closed.
   * @param {any[]} ended
   * @param {any} job
   */
  function show(ended, job) {
    const steps = inReadingOrder(ended);
    const keys = steps.map((step) => `${step.step} ${step.iteration} ${step.endedAt}`);
    const fresh = new Map(keys.map((key, index) => [key, rows.get(key) ?? makeRow(steps[index])]));
    for (const [key, { row }] of rows) if (!fresh.has(key)) row.remove();
    rows = fresh;
    const start = Math.min(...steps.map((step) => Date.parse(step.startedAt)));
    const length = Math.max(start + 1, ...steps.map((step) => Date.parse(step.endedAt))) - start;
    /** @type {Element | null} */
    let below = null;
    for (const { step, row, bar } of [...rows.values()].reverse()) {
      bar.style.left = `${((Date.parse(step.startedAt) - start) / length) * 100}%`;
      bar.style.right = `${100 - ((Date.parse(step.endedAt) - start) / length) * 100}%`;
      if (!row.parentNode) element.insertBefore(row, below);
      below = row;
    }
    nothing.textContent = job.state === 'done' ? 'It had no steps.' : 'No step has ended.';
    if (steps.length) nothing.remove();
    else element.append(nothing);
  }

  /** @param {string} place of the step whose last turn is to be shown */
  function reveal(place) {
    const last = [...rows.values()].findLast(({ step }) => step.step === place);
    for (const { row } of rows.values()) row.open = row === last?.row;
    last?.row.scrollIntoView({ block: 'nearest' });
  }

  return { element, show, reveal };
}
