/* The search for jobs, and at `#/jobs/ID` one of them. */
import { call, Fault } from '../../api.js';
import { address } from '../../page.js';
import { h, loadStyles } from '../../ui/dom.js';
import { field, filters, input, select, valuesOf } from '../../ui/form.js';
import { duration, time } from '../../ui/format.js';
import { badge, empty, link } from '../../ui/parts.js';
import { pagedTable } from '../../ui/table.js';
import { showJob, stateOf, timeTaken } from './job.js';

const PAGE = 25;
const MOST_STRETCHES = 10;
const ID_LENGTH = 36;
const HINTS = {
  usual: 'A call of a durable task leaves a job, until its retention ends.',
  id: 'An id must be whole. A narrow list shows only its end, and the job’s own page has all of it.',
};
const STATES = ['queued', 'running', 'done', 'failed', 'cancelled'];

/** @type {import('../../ui/table.js').Column<any>[]} */
const COLUMNS = [
  {
    title: 'Job',
    class: 'mono',
    cell: ({ id }) =>
      link(address(['jobs', id]), h('span.job-id', h('span.optional', id.slice(0, -8)), id.slice(-8))),
  },
  { title: 'Task', class: 'wrap', cell: (job) => job.task },
  { title: 'State', cell: (job) => [badge(stateOf(job)), h('span.optional.brief.muted', job.fault?.code)] },
  { title: 'Client and key', class: 'optional', cell: (job) => h('span.brief', origin(job) || '–') },
  { title: 'Accepted', class: 'optional', cell: (job) => time(job.createdAt) },
  { title: 'Took', class: 'number optional', cell: (job) => duration(timeTaken(job)) },
];

/** @param {any} job */
function origin(job) {
  return [job.client, job.key].filter(Boolean).join(' / ');
}

/** @param {string | undefined} local as a control of the type datetime-local gives it */
function instant(local) {
  return local && new Date(local).toISOString();
}

/**
 * The server looks at a stretch of jobs for each question, and may find few in it.
 * @param {Record<string, string>} values
 * @param {number | undefined} after
 */
async function search({ id, since, until, ...rest }, after) {
  if (id) {
    try {
      return { rows: [(await call('GetJob', { id: id.trim() })).job] };
    } catch (error) {
      if (error instanceof Fault && error.code === 'NotFound') return { rows: [] };
      throw error;
    }
  }
  const filter = { ...rest, since: instant(since), until: instant(until) };
  const rows = [];
  for (let stretch = 0; stretch < MOST_STRETCHES; stretch++) {
    const found = await call('ListJobs', { ...filter, maxCount: PAGE - rows.length, after });
    rows.push(...found.job);
    after = found.next;
    if (after === undefined || rows.length === PAGE) break;
  }
  return { rows, next: after };
}

/** @param {import('../../page.js').Page} page */
export default async function (page) {
  await loadStyles('pages/jobs/jobs.css');
  if (page.path.length) return showJob(page, page.path[0]);

  const { query } = page;
  const { queue } = await call('ListQueues', { countUpTo: 1 });
  const tasks = new Set([...queue.map((/** @type {any} */ { task }) => task), query.get('task')].filter(Boolean));
  /** @type {(label: string, name: string, type?: string) => HTMLElement} */
  const typed = (label, name, type) => field(label, input(name, { type, value: query.get(name) }));
  const fields = [
    field('Task', select('task', [['', 'Any'], ...tasks], query.get('task'))),
    field('State', select('state', [['', 'Any'], ...STATES], query.get('state'))),
    typed('Id', 'id'),
    typed('Key', 'key'),
    typed('Client', 'client'),
    typed('Accepted from', 'since', 'datetime-local'),
    typed('Accepted before', 'until', 'datetime-local'),
  ];
  const form = filters(page, fields, (chosen) => {
    values = chosen;
    return jobs.restart();
  });
  form.classList.add('job-search');
  let values = valuesOf(form);
  const hint = h('span');
  /** @param {number | undefined} cursor */
  const load = (cursor) => {
    hint.textContent = values.id && values.id.trim().length < ID_LENGTH ? HINTS.id : HINTS.usual;
    return search(values, cursor);
  };
  const jobs = pagedTable(COLUMNS, load, empty('No jobs found.', hint));
  await page.poll(jobs.refresh, 3000);
  page.root.append(form, h('section.card', { 'aria-label': 'Jobs' }, jobs.element));
}
