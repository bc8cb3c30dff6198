import { call } from '../api.js';
import { h, refill } from '../ui/dom.js';
import { count, duration } from '../ui/format.js';
import { card } from '../ui/parts.js';
import { table } from '../ui/table.js';

/** @type {import('../ui/table.js').Column<any>[]} */
const COLUMNS = [
  { title: 'Task', cell: (queue) => queue.task },
  { title: 'Queued', class: 'number', cell: (queue) => count(queue.queued) },
  { title: 'Running', class: 'number', cell: (queue) => count(queue.running) },
  { title: 'Oldest', class: 'number optional', cell: (queue) => duration(queue.ageMs) },
];

/** @param {import('../page.js').Page} page */
export default async function (page) {
  const tasks = h('div');
  await page.poll(async () => refill(tasks, table(COLUMNS, (await call('ListQueues')).queue, 'The app has no tasks.')));
  page.root.append(card('Tasks', tasks));
}
