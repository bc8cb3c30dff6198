/* Streams of records, in and out. */
import { call, Fault } from '../../api.js';
import { address } from '../../page.js';
import { h } from '../../ui/dom.js';
import { count, time } from '../../ui/format.js';
import { badge, card, empty, facts, link } from '../../ui/parts.js';
import { clipped, endButton, idLink, listing, panel, topicLinks, watch } from './common.js';

const ENDING = {
  verb: 'End',
  thing: 'stream',
  consequence: 'The program at its other end gets a fault. Its records stay in the log.',
  done: 'The stream is ended.',
  operation: 'DeleteStream',
  route: 'streams',
};

/** @param {any} stream */
const wayOf = ({ direction }) => (direction === 'in' ? badge('sender', 'busy') : badge('receiver', 'plain'));

/** @param {any} stream */
function formOf({ representation, compressed, secured }) {
  const traits = [representation === 'xml' ? 'XML' : 'binary', compressed && 'zstd', secured && 'secured'];
  return traits.filter(Boolean).join(', ');
}

/** @type {import('./common.js').Columns} */
const COLUMNS = [
  { title: 'Id', class: 'mono', cell: (stream) => idLink('streams', stream.id) },
  { title: 'Peer', cell: wayOf },
  { title: 'Topic', class: 'mono fills', cell: (stream) => clipped(stream.topic) },
  { title: 'Layout', class: 'mono optional', cell: (stream) => clipped(stream.layout ?? '–') },
  { title: 'Form', class: 'optional', cell: formOf },
  { title: 'Records', class: 'number', cell: (stream) => count(stream.records) },
  { title: 'Expires', class: 'number optional', cell: (stream) => time(stream.expires) },
];

/** @param {string} id */
async function lagOf(id) {
  try {
    const { lag, lagExact } = (await call('GetSubscription', { id })).subscription;
    return link(address(['subscriptions', id]), `${lagExact ? '' : '≤ '}${count(lag)}`);
  } catch (error) {
    if (error instanceof Fault && error.code === 'NotFound') return 'Its subscription has ended.';
    throw error;
  }
}

/** @param {string} id */
async function describe(id) {
  const { stream } = await call('GetStream', { id });
  const about = facts([
    ['Topic', h('code', topicLinks(stream.topic))],
    ['Records', stream.records !== undefined && count(stream.records)],
    ['Lag', stream.subscription && (await lagOf(stream.subscription))],
    ['Form', formOf(stream)],
    ['Reliability', stream.reliability],
    ['Owner', stream.owner],
    ['Begun', time(stream.created)],
    ['Expires if idle', time(stream.expires)],
  ]);
  return [
    card(['Terms', wayOf(stream), endButton(ENDING, id)], about),
    stream.layout && card('Layout', h('pre.viewer', stream.layout.replaceAll(',', ', '))),
  ];
}

/** @param {import('./common.js').Page} page */
export default async function (page) {
  const [id] = page.path;
  if (id) {
    page.title(`Stream ${id}`);
    return watch(page, () => describe(id));
  }
  const hint = [h('code', 'lather stream send'), ' opens one, and so does ', h('code', 'receive'), '.'];
  const streams = listing('ListStreams', 'stream', COLUMNS, empty('No streams.', hint));
  await page.poll(streams.refresh);
  page.root.append(panel(streams.element));
}
