/* The topics that have events, and the newest events of one topic or pattern. */
import { call, Fault } from '../../api.js';
import { address } from '../../page.js';
import { dialog } from '../../ui/dialog.js';
import { h, refill } from '../../ui/dom.js';
import { field, filters, input } from '../../ui/form.js';
import { bytes, count, duration, time } from '../../ui/format.js';
import { notify } from '../../ui/notice.js';
import { badge, button, card, empty, facts, link } from '../../ui/parts.js';
import { pagedTable } from '../../ui/table.js';
import { viewer } from '../../ui/viewer.js';
import { clipped, listing, PAGE_SIZE, panel } from './common.js';

const TAIL_PAUSE = 1000;

/** @param {string} topic */
const topicLink = (topic) => h('a', { href: address(['topics', topic]), title: topic }, clipped(topic));

/** @type {import('./common.js').Columns} */
const TOPIC_COLUMNS = [
  { title: 'Topic', class: 'mono fills', cell: (topic) => topicLink(topic.name) },
  { title: 'Type', class: 'optional', cell: (topic) => topic.type ?? h('span.muted', 'any') },
  { title: 'Kept for', class: 'number optional', cell: (topic) => duration(topic.retentionMs) },
  { title: 'Last offset', class: 'number optional', cell: (topic) => count(topic.lastOffset) },
  { title: 'Last event', class: 'number', cell: (topic) => time(topic.lastTime) },
];

/**
 * @param {string} topic
 * @param {() => unknown} refresh
 */
function publishButton(topic, refresh) {
  /** @param {Record<string, string>} values */
  const submit = async ({ topic, body }) => {
    const { offset } = await call('PublishEvent', { topic, format: /^\s*</.test(body) ? 'xml' : 'json', body });
    notify(offset ? `Published at offset ${count(offset)}.` : 'Published. It waits for its place in the order.');
  };
  const ask = async () => {
    const text = h('textarea', { name: 'body', rows: 8, required: true, spellcheck: 'false', autofocus: topic !== '' });
    const body = [
      field('Topic', input('topic', { value: topic, required: true, placeholder: 'orders/new' })),
      field('Body', text, 'JSON or XML. It is a real event: subscribers get it, and tasks may start.'),
    ];
    if (await dialog({ title: 'Publish an event', body, verb: 'Publish', submit })) await refresh();
  };
  return button('Publish', ask, 'primary');
}

/** @param {import('./common.js').Page} page */
async function showTopics(page) {
  let prefix = page.query.get('prefix') ?? '';
  const hint = 'A topic shows here while the log has one of its events. Those of the server begin with lather/.';
  const topics = listing('ListTopics', 'topic', TOPIC_COLUMNS, empty('No topics.', hint), () => ({ prefix }));
  const search = filters(page, [field('Begins with', input('prefix', { value: prefix }))], (values) => {
    prefix = values.prefix ?? '';
    return topics.restart();
  });
  const refresh = await page.poll(topics.refresh);
  page.title('Topics', h('a.button', { href: address(['topics', '**']) }, 'Tail all'), publishButton('', refresh));
  page.root.append(panel(search, topics.element));
}

/** @param {any} listed */
async function showEvent(listed) {
  const event = listed.truncated ? (await call('GetEvent', { offset: listed.offset })).event : listed;
  const about = facts([
    ['Topic', event.topic],
    ['Time', time(event.time)],
    ['Publisher', event.publisher],
    ['Id', event.id],
    ['Came from', event.origin],
    ['Priority', event.priority || undefined],
    ['Tags', event.tags && h('code', event.tags)],
  ]);
  await dialog({ title: `Event ${count(event.offset)}`, body: [about, viewer(event.body, 'Body')], wide: true });
}

/**
 * The first page is the tail, which asks only for what is new.
 * @param {string} topic
 * @param {() => boolean} isStill
 */
function eventPages(topic, isStill) {
  /** @type {{rows: any[], next?: string}} */
  let tail = { rows: [] };
  /** @type {number | undefined} */
  let since;
  /** @param {string | undefined} after */
  return async (after) => {
    if (!after && since !== undefined && isStill()) return tail;
    const asked = after ? undefined : since;
    const reply = await call('ListEvents', { topic, since: asked, maxCount: PAGE_SIZE, after });
    const fresh = { rows: reply.event, next: reply.next };
    if (after) return fresh;
    if (asked !== since) return tail;
    const rows = [...fresh.rows, ...tail.rows];
    const next = rows.length > PAGE_SIZE ? String(rows[PAGE_SIZE].offset) : tail.next;
    tail = fresh.next ? fresh : { rows: rows.slice(0, PAGE_SIZE), next };
    since = reply.head;
    return tail;
  };
}

/** @param {string} name */
async function aboutTopic(name) {
  const { topic } = await call('GetTopic', { name }).catch((error) => {
    if (error instanceof Fault && error.code === 'NotFound') return {};
    throw error;
  });
  if (!topic) return undefined;
  const rows = facts([
    ['Type', topic.type ?? 'any'],
    ['Settings of', topic.pattern !== '**' && link(address(['topics', topic.pattern]), h('code', topic.pattern))],
    ['Kept for', `${duration(topic.retentionMs)}, or ${bytes(topic.sizeLimit)}`],
    ['Oldest event', time(topic.firstTime)],
    ['Offsets', `${count(topic.firstOffset)} to ${count(topic.lastOffset)}`],
  ]);
  return h('section.card', rows);
}

/**
 * @param {import('./common.js').Page} page
 * @param {string} topic or a pattern
 */
async function showTail(page, topic) {
  const isPattern = topic.includes('*');
  /** @type {import('./common.js').Columns} */
  const columns = [
    { title: 'Offset', class: 'number', cell: (event) => button(count(event.offset), () => showEvent(event), 'cell') },
    { title: 'Time', class: isPattern ? 'optional' : '', cell: (event) => time(event.time) },
    { title: 'Body', class: 'mono fills', cell: (event) => clipped(event.body.slice(0, 300)) },
  ];
  if (isPattern) columns.splice(2, 0, { title: 'Topic', class: 'mono', cell: (event) => topicLink(event.topic) });
  let isPaused = false;
  /** @type {() => boolean} Rows must not move from under the keyboard. */
  const isStill = () => isPaused || events.element.querySelector('td :focus-visible') !== null;
  const nothing = empty('No events yet.', 'They show here as they come.');
  const events = pagedTable(columns, eventPages(topic, isStill), nothing);
  const state = h('span');
  const about = h('div', { hidden: true });
  const toggle = button('Pause', () => {
    isPaused = !isPaused;
    toggle.textContent = isPaused ? 'Follow' : 'Pause';
    return refresh();
  }, 'small');
  const refresh = await page.poll(async () => {
    const [shown] = await Promise.all([isPattern ? undefined : aboutTopic(topic), events.refresh()]);
    refill(about, shown);
    about.hidden = !shown;
    refill(state, isStill() ? badge('paused') : badge('live', 'good'));
  }, TAIL_PAUSE);
  page.title(topic === '**' ? 'All topics' : topic, publishButton(isPattern ? '' : topic, refresh));
  page.root.append(about, card(['Events', state, toggle], events.element));
}

/** @param {import('./common.js').Page} page */
export default function (page) {
  return page.path.length > 0 ? showTail(page, page.path.join('/')) : showTopics(page);
}
