/* The overview: what the server is doing, and what it runs on. */
import { call } from '../../api.js';
import { confirm } from '../../ui/dialog.js';
import { append, h, refill } from '../../ui/dom.js';
import { count, duration, time } from '../../ui/format.js';
import { notify } from '../../ui/notice.js';
import { badge, button, card, empty } from '../../ui/parts.js';
import { pagedTable, table } from '../../ui/table.js';
import { activity } from './activity.js';

const WORKERS_PER_PAGE = 10;

/** @typedef {import('../../ui/table.js').Column<any>[]} Columns */

/** @type {Columns} */
const WORKERS = [
  { title: 'Worker', class: 'wrap', cell: (worker) => worker.name },
  { title: 'Host', class: 'optional', cell: (worker) => worker.host },
  { title: 'Runs', class: 'wrap', cell: (worker) => worker.runs.join(', ') },
  { title: 'Seen', cell: (worker) => time(worker.seen) },
];

/** @type {Columns} */
const LINKS = [
  { title: 'Link', class: 'wrap', cell: (link) => [link.id, ' ', h('span.muted', link.kind)] },
  { title: 'State', cell: (link) => badge(link.state) },
  { title: 'Latency', class: 'number', cell: (link) => duration(link.avgLatency) },
  { title: 'Events/s', class: 'number optional', cell: (link) => count(link.throughput) },
];

/**
 * @param {() => Promise<void>} refresh
 * @returns {Columns}
 */
function nodeColumns(refresh) {
  /** @param {any} node */
  const toggle = async ({ name, state }) => {
    const drains = state === 'serving';
    const consequence = 'It starts no more durable jobs, and fails its health check, until it is resumed or restarted.';
    if (drains && !(await confirm(`Drain ${name}?`, consequence, 'Drain'))) return;
    await call(drains ? 'DrainNode' : 'ResumeNode', { name });
    notify(drains ? `${name} is draining.` : `${name} serves again.`);
    await refresh();
  };
  return [
    { title: 'Node', class: 'wrap', cell: (node) => [node.name, node.problem && h('p.toned.bad', node.problem)] },
    { title: 'State', cell: (node) => [badge(node.state), node.running > 0 && ` ${count(node.running)} left`] },
    { title: 'Address', class: 'mono optional', cell: (node) => node.url },
    { title: 'Labels', class: 'wrap optional', cell: (node) => node.labels || '–' },
    {
      title: 'Version',
      class: 'optional',
      cell: (node) => [h('code', node.version.slice(0, 12)), ' ', h('span.muted', node.source)],
    },
    { title: '', cell: (node) => button(node.state === 'serving' ? 'Drain' : 'Resume', () => toggle(node), 'small') },
  ];
}

/** @param {number} [start] */
async function listWorkers(start = 0) {
  const { worker } = await call('ListWorkers');
  const end = start + WORKERS_PER_PAGE;
  return { rows: worker.slice(start, end), next: end < worker.length ? end : undefined };
}

/** @param {import('../../page.js').Page} page */
export default async function (page) {
  const [nodes, links] = [h('div'), h('div')];
  const workers = pagedTable(
    WORKERS,
    listWorkers,
    empty('No worker has asked for work.', h('code', 'lather worker'), ' runs components on other machines.'),
  );
  const noLinks = empty('No links.', 'Other sites and bridges to queues show here.');
  let nodeCount = 1;
  const refresh = await page.poll(async () => {
    const [{ node }, { link }] = await Promise.all([call('ListNodes'), call('ListLinks'), workers.refresh()]);
    nodeCount = node.length;
    refill(nodes, table(nodeColumns(() => refresh()), node));
    refill(links, table(LINKS, link, noLinks));
  }, 4000);
  append(page.root, [
    await activity(page, () => nodeCount),
    card('Nodes', nodes),
    h('div.columns', card('Workers', workers.element), card('Links', links)),
  ]);
}
