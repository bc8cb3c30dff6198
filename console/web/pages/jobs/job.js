/* One job: its path on its flowchart, its steps, and its data. */
import { call } from '../../api.js';
import { createCanvas } from '../../canvas/canvas.js';
import { address } from '../../page.js';
import { dialog } from '../../ui/dialog.js';
import { h, refill } from '../../ui/dom.js';
import { duration, time } from '../../ui/format.js';
import { notify } from '../../ui/notice.js';
import { badge, button, card, facts, link, problem } from '../../ui/parts.js';
import { viewer } from '../../ui/viewer.js';
import { failure, stepList } from './steps.js';

const STEPS_PER_PAGE = 200;

/** @param {any} job */
export function stateOf(job) {
  return job.cancelling ? 'cancelling' : job.state;
}

/** @param {any} job */
export function timeTaken(job) {
  return job.endedAt && Date.parse(job.endedAt) - Date.parse(job.createdAt);
}

/** @param {any} job */
function summary(job) {
  return facts([
    ['State', badge(stateOf(job))],
    ['Task', link(address(['jobs'], { task: job.task }), job.task)],
    ['Accepted', time(job.createdAt)],
    ['Took', job.endedAt && duration(timeTaken(job))],
    ['Client', job.client && link(address(['jobs'], { client: job.client }), job.client)],
    ['Key', job.key],
    ['Priority', job.priority || undefined],
  ]);
}

/**
 * @param {any} job
 * @param {() => Promise<void>} refresh
 */
function actions({ id, state, fault, cancelling }, refresh) {
  /** @type {(operation: string, force: boolean, notice: string) => Promise<void>} */
  const act = async (operation, force, notice) => {
    await call(operation, { id, force });
    notify(notice);
    await refresh();
  };
  /** @type {(verb: string, consequence: string, submit: () => Promise<void>) => HTMLElement} */
  const asking = (verb, consequence, submit) =>
    button(verb, () => dialog({ title: `${verb}?`, body: h('p', consequence), verb, danger: true, submit }), 'danger');
  const retry = () => act('RetryJob', Boolean(fault?.doubt), 'The job goes on from where it stopped.');
  const cancel = () => act('CancelJob', cancelling, 'The job is being cancelled.');

  if (state === 'done') return undefined;
  if (cancelling) return asking('Cancel by force', 'Its finally steps are cut short too.', cancel);
  if (state === 'queued' || state === 'running')
    return asking('Cancel the job', 'It stops at its present step, and runs its finally steps.', cancel);
  if (fault?.doubt)
    return asking('Retry by force', `${fault.doubt} may have taken effect. A retry calls it again.`, retry);
  return button('Retry', retry, 'primary');
}

/**
 * Yields the chart and its canvas, or nothing where the reason shows in their place.
 * @param {import('../../page.js').Page} page
 * @param {HTMLElement} element
 * @param {string} job
 * @param {(node: any) => void} onSelect
 */
async function drawChart(page, element, job, onSelect) {
  try {
    const { chart } = await call('GetChart', { job });
    element.style.setProperty('--chart-height', `${chart.height}px`);
    element.style.aspectRatio = `${chart.width} / ${chart.height + 96}`;
    const canvas = await createCanvas(element, { label: 'The path of this job', onSelect });
    if (page.signal.aborted) return canvas.destroy();
    page.signal.addEventListener('abort', () => canvas.destroy());
    canvas.draw(chart);
    return { chart, canvas };
  } catch (error) {
    return element.replaceWith(problem(error));
  }
}

/**
 * @param {import('../../page.js').Page} page
 * @param {string} id
 */
export async function showJob(page, id) {
  const [head, buttons, inputs, outputs] = [h('section.card.job-head'), h('div.row'), h('div'), h('div')];
  const paper = h('div.job-chart');
  const more = button('Show more steps', () => {
    wanted += STEPS_PER_PAGE;
    return refresh();
  });
  const steps = stepList((step) => {
    const node = drawn?.chart.node.find((/** @type {any} */ each) => each.step === step);
    if (node) drawn?.canvas.select(node.path);
  });
  /** @type {Awaited<ReturnType<typeof drawChart>> | undefined} */
  let drawn = undefined;
  let wanted = STEPS_PER_PAGE;
  /** @type {any} */
  let trace;

  /** Whole pages never change while the job runs, so only the last is read again. */
  let settled = { steps: /** @type {any[]} */ ([]), after: /** @type {number | undefined} */ (undefined) };
  async function readTrace() {
    for (;;) {
      const from = settled;
      const found = await call('TraceJob', { id, maxCount: STEPS_PER_PAGE, after: from.after });
      const all = [...from.steps, ...found.step];
      if (found.next === undefined || all.length >= wanted) return { ...found, steps: all };
      if (settled === from) settled = { steps: all, after: found.next };
    }
  }

  /** A retry writes its failed step anew. */
  function startOver() {
    settled = { steps: [], after: undefined };
    return refresh();
  }

  const showPath = () => drawn?.canvas.showTrace({ ...trace.job, steps: trace.steps });
  const refresh = await page.poll(async () => {
    const before = trace?.job;
    trace = await readTrace();
    const job = trace.job.state === 'done' ? (await call('GetJob', { id })).job : trace.job;
    refill(head, summary(job), job.at && h('p', 'Now at ', h('code', job.at)), job.fault && failure(job.fault));
    if (before?.endedAt !== job.endedAt || !before || stateOf(before) !== stateOf(job))
      refill(buttons, actions(job, startOver));
    refill(inputs, viewer(trace.inputs, 'Inputs'));
    refill(outputs, job.outputs ? viewer(job.outputs, 'Outputs') : h('p.muted', 'A job has outputs once it is done.'));
    steps.show(trace.steps, job);
    more.hidden = trace.next === undefined;
    showPath();
    return job.endedAt === undefined;
  }, 1000);

  page.title(`Job ${id}`, buttons);
  const data = h('div.stack', card('Steps', steps.element, more), card('Inputs', inputs), card('Outputs', outputs));
  page.root.append(head, h('div.columns', card('Path', paper), data));
  drawn = await drawChart(page, paper, id, (node) => node && steps.reveal(node.step));
  showPath();
}
