/* Dataflows: all of them, and the stages of one. */
import { call } from '../api.js';
import { address } from '../page.js';
import { confirm } from '../ui/dialog.js';
import { h, refill } from '../ui/dom.js';
import { count, duration, time } from '../ui/format.js';
import { notify } from '../ui/notice.js';
import { badge, button, card, empty, link } from '../ui/parts.js';
import { table } from '../ui/table.js';

/** @typedef {import('../ui/table.js').Column<any>[]} Columns */
/** @typedef {import('../page.js').Page} Page */

/** @type {Record<string, 'good' | 'warn' | 'bad'>} */
const TONES = { finished: 'good', ready: 'warn', waiting: 'warn', restarting: 'bad' };

/** @param {{state: string}} thing */
const stateOf = ({ state }) => badge(state, TONES[state]);

/** @type {Columns} */
const FLOWS = [
  { title: 'Flow', cell: (flow) => link(address(['flows', flow.name]), flow.name) },
  { title: 'State', cell: stateOf },
  { title: 'Stages', class: 'number', cell: (flow) => count(flow.stages) },
  { title: 'Failing', class: 'number', cell: (flow) => (flow.failing ? badge(count(flow.failing), 'bad') : '0') },
];

/** @param {string} name */
const figure = (name) => (/** @type {any} */ stage) => count(stage.state === 'elsewhere' ? undefined : stage[name]);

/** @type {Columns} */
const STAGES = [
  { title: 'Stage', cell: (stage) => stage.name },
  { title: 'State', cell: (stage) => (stage.state === 'elsewhere' ? badge(`at ${stage.site}`) : stateOf(stage)) },
  { title: 'Taken', class: 'number optional', cell: figure('taken') },
  { title: 'Given', class: 'number', cell: figure('given') },
  { title: 'Rejected', class: 'number optional', cell: figure('rejected') },
  { title: 'Lag', class: 'number', cell: figure('lag') },
  { title: 'Oldest', class: 'number optional', cell: (stage) => duration(stage.lag ? stage.lagMs : undefined) },
  { title: 'Restarts', class: 'number optional', cell: figure('restarts') },
];

/** @param {string[]} texts */
const lines = (texts) => texts.map((text) => h('div', text));

/** @param {{topic: string}[]} ports */
const topicsOf = (ports) => lines(ports.map((port) => port.topic));

/** @type {Columns} */
const WIRING = [
  { title: 'Stage', cell: (stage) => stage.name },
  { title: 'Wraps', class: 'mono wrap optional', cell: (one) => one.call ?? one.operation ?? one.run.join(' ') },
  { title: 'Inputs', class: 'mono', cell: (stage) => topicsOf(stage.input) },
  { title: 'Outputs', class: 'mono', cell: (stage) => topicsOf(stage.output) },
  {
    title: 'Parameters',
    class: 'mono wrap optional',
    cell: (stage) => lines(stage.parameter.map((/** @type {any} */ { name, value }) => `${name} = ${value}`)),
  },
];

/** @param {any} stage */
function troubleOf(stage) {
  const error = h('p.mono', stage.error);
  error.style.overflowWrap = 'anywhere';
  return card(
    `Stage ${stage.name}`,
    stage.waitsFor && h('p', 'It waits: ', stage.waitsFor, '.'),
    stage.error && [h('p.muted', 'Its last failure, at ', time(stage.failedAt)), error],
  );
}

/**
 * @param {Page} page
 * @param {string} name
 */
async function showFlow(page, name) {
  const [state, figures, troubles, wiring] = [h('span'), h('div'), h('div.stack'), h('div')];
  /** @param {string} verb */
  const steer = (verb) => button(verb, () => call(`${verb}Flow`, { name }).finally(refresh));
  const [start, pause, stop] = ['Start', 'Pause', 'Stop'].map(steer);
  const remove = async () => {
    if (!(await confirm(`Delete ${name}?`, 'Its stages stop here, and lose their cursors.', 'Delete'))) return;
    await call('DeleteFlow', { name });
    notify('The flow is deleted.');
    if (!page.signal.aborted) location.hash = address(['flows']);
  };
  const refresh = await page.poll(async () => {
    const { flow } = await call('GetFlow', { name });
    const stages = [...flow.stage].map((stage, index) => ({ ...stage, ...flow.status[index] }));
    const isFailing = stages.some((stage) => ['failed', 'restarting'].includes(stage.state));
    start.disabled = flow.state === 'running' && !isFailing;
    pause.disabled = ['stopped', 'paused'].includes(flow.state);
    stop.disabled = flow.state === 'stopped';
    refill(state, stateOf(flow));
    refill(figures, table(STAGES, stages));
    refill(troubles, stages.filter((stage) => stage.error || stage.waitsFor).map(troubleOf));
    troubles.hidden = !troubles.hasChildNodes();
    refill(wiring, table(WIRING, stages));
  }, 1000);
  page.title(name, state, start, pause, stop, button('Delete', remove, 'danger'));
  page.root.append(card('Stages', figures), troubles, card('Definition', wiring));
}

/** @param {Page} page */
export default async function (page) {
  if (page.path.length > 0) return showFlow(page, page.path[0]);
  const all = h('div');
  const nothing = () => empty('There are no flows.', 'Define one in ', h('code', 'lather shell'), '.');
  await page.poll(async () => refill(all, table(FLOWS, (await call('ListFlows')).flow, nothing())));
  page.root.append(card('Dataflows', all));
}
