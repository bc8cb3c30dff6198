/* The overview's figures, plots and tasks. */
import { call } from '../../api.js';
import { address } from '../../page.js';
import { h, refill } from '../../ui/dom.js';
import { select } from '../../ui/form.js';
import { count, duration } from '../../ui/format.js';
import { notify } from '../../ui/notice.js';
import { badge, button, card, empty, link, stat } from '../../ui/parts.js';
import { plot } from '../../ui/plot.js';
import { table } from '../../ui/table.js';
import { History, sum } from './history.js';

const MOST_COUNTED = 1000;

/** It outlasts a visit, so that the plots are not empty after a look at another page. */
const history = new History();

/**
 * The store counts only so far. Beyond that, a node that is alone knows the depth itself.
 * @param {any[]} queues
 * @param {any} figures
 * @param {boolean} isAlone
 */
function complete(queues, figures, isAlone) {
  return queues.map((queue) => {
    const own = isAlone && figures.task.find((/** @type {any} */ task) => task.name === queue.task);
    if (!own || !queue.moreQueued) return queue;
    return { ...queue, queued: Math.max(queue.queued, own.queued), moreQueued: false };
  });
}

/**
 * @param {any[]} queues
 * @param {'queued' | 'running' | 'sleeping'} name
 */
function depth(queues, name) {
  return queues.reduce((total, queue) => total + queue[name], 0);
}

/**
 * @param {any[]} queues
 * @param {'queued' | 'running' | 'sleeping'} name
 */
function depthText(queues, name) {
  const hasMore = queues.some((queue) => (name === 'queued' ? queue.moreQueued : queue.moreUnderWay));
  return count(depth(queues, name)) + (hasMore ? '+' : '');
}

/**
 * @param {() => Promise<void>} refresh
 * @returns {import('../../ui/table.js').Column<any>[]}
 */
function columns(refresh) {
  /** @param {any} queue */
  const toggle = async ({ task, paused }) => {
    await call(paused ? 'ResumeQueue' : 'PauseQueue', { task });
    notify(paused ? `${task} starts jobs again.` : `${task} starts no more jobs.`);
    await refresh();
  };
  /** @param {any} queue */
  const failures = ({ task }) => {
    const failed = history.total(task)?.failed ?? 0;
    return failed ? link(address(['jobs'], { task, state: 'failed' }), count(failed)) : '0';
  };
  /** @type {(queue: any, share: number) => string} */
  const latency = (queue, share) => duration(history.quantile(history.total(queue.task), share));
  return [
    {
      title: 'Task',
      class: 'wrap',
      cell: ({ task, paused }) => [link(address(['jobs'], { task }), task), paused && [' ', badge('paused')]],
    },
    { title: 'Queued', class: 'number', cell: (queue) => depthText([queue], 'queued') },
    { title: 'Oldest', class: 'number optional', cell: (queue) => duration(queue.ageMs) },
    { title: 'Running', class: 'number optional', cell: (queue) => depthText([queue], 'running') },
    { title: 'Asleep', class: 'number optional', cell: (queue) => depthText([queue], 'sleeping') },
    { title: 'Done', class: 'number optional', cell: (queue) => count(history.total(queue.task)?.done ?? 0) },
    { title: 'Failed', class: 'number', cell: failures },
    { title: 'Median', class: 'number optional', cell: (queue) => latency(queue, 0.5) },
    { title: '95%', class: 'number optional', cell: (queue) => latency(queue, 0.95) },
    { title: '', cell: (queue) => button(queue.paused ? 'Resume' : 'Pause', () => toggle(queue), 'small') },
  ];
}

/**
 * @param {import('../../page.js').Page} page
 * @param {() => number} nodeCount
 */
export async function activity(page, nodeCount) {
  const rates = plot([{ name: 'Done', tone: 'good' }, { name: 'Failed', tone: 'bad' }], count);
  const latencies = plot([{ name: 'Median', tone: 'busy' }, { name: '95%', tone: 'warn' }], duration);
  const depths = plot([{ name: 'Queued', tone: 'warn' }, { name: 'Running', tone: 'busy' }], count, { whole: true });
  const [stats, tasks, scope] = [h('div.stats'), h('div'), h('p.muted')];
  const chooser = select('task', []);
  let task = page.query.get('task') ?? '';
  /** @type {any[]} */
  let queues = [];

  /** @param {any[]} all */
  const chosen = (all) => all.filter((queue) => !task || queue.task === task);

  function draw() {
    const points = history.samples.map(({ time, ...sample }) => {
      return { time, counts: sum(sample.rates, task), own: chosen(sample.depths) };
    });
    rates.draw(points.map(({ time, counts }) => ({ time, values: [counts?.done, counts?.failed] })));
    latencies.draw(
      points.map(({ time, counts }) => ({ time, values: [0.5, 0.95].map((share) => history.quantile(counts, share)) })),
    );
    depths.draw(
      points.map(({ time, own }) => ({ time, values: own[0] ? [depth(own, 'queued'), depth(own, 'running')] : [] })),
    );
    const own = chosen(queues);
    const ages = own.flatMap((queue) => queue.ageMs ?? []);
    const total = history.total(task);
    refill(
      stats,
      stat('Queued', depthText(own, 'queued'), ages.length ? `oldest: ${duration(Math.max(...ages))}` : 'none waits'),
      stat('Running', depthText(own, 'running'), `and ${depthText(own, 'sleeping')} asleep`),
      stat('Done', count(total?.done ?? 0), 'since the start'),
      stat('Failed', count(total?.failed ?? 0), link(address(['jobs'], { task, state: 'failed' }), 'See failed jobs')),
    );
  }

  const nothing = empty('The app has no tasks.', 'A task is a file in its folder ', h('code', 'tasks/'), '.');
  const refresh = await page.poll(async () => {
    const [figures, listing] = await Promise.all([call('GetFigures'), call('ListQueues', { countUpTo: MOST_COUNTED })]);
    queues = complete(listing.queue, figures, nodeCount() === 1);
    history.add(figures, queues, Date.now());
    if (!queues.some((queue) => queue.task === task)) task = '';
    refill(chooser, h('option', { value: '' }, 'All tasks'), queues.map((queue) => h('option', queue.task)));
    chooser.value = task;
    const heard = [...history.nodes.keys()];
    scope.hidden = heard.length >= nodeCount();
    scope.textContent = `Jobs that ended, and their times, are those of ${heard.join(', ')}. Queues are all nodes'.`;
    refill(tasks, table(columns(() => refresh()), queues, nothing));
    draw();
  });

  chooser.ariaLabel = 'The task that the figures and plots show';
  chooser.addEventListener('change', () => {
    task = chooser.value;
    page.remember({ task });
    draw();
  });
  page.title('Overview', queues.length > 1 && chooser);
  const plots = [card('Jobs per second', rates.element), card('Latency', latencies.element)];
  return [scope, stats, h('div.columns.thirds', plots, card('Queue depth', depths.element)), card('Tasks', tasks)];
}
