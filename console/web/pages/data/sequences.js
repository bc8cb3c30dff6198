/* The sequences of WS-ReliableMessaging, both ways. */
import { call } from '../../api.js';
import { h } from '../../ui/dom.js';
import { count, duration } from '../../ui/format.js';
import { badge, card, empty, facts, stat } from '../../ui/parts.js';
import { clipped, idLink, listing, panel, watch } from './common.js';

/** @param {any} sequence */
const peerOf = ({ direction, peer }) => `${direction === 'in' ? 'From' : 'To'} ${peer}`;

/** @param {string} ranges */
const numbers = (ranges) => ranges.replaceAll('-', '–').replaceAll(',', ', ') || 'none';

/** @type {import('./common.js').Columns} */
const COLUMNS = [
  { title: 'Id', class: 'mono', cell: (sequence) => idLink('sequences', sequence.id) },
  { title: 'Peer', class: 'fills optional', cell: (sequence) => clipped(peerOf(sequence)) },
  { title: 'Service', class: 'optional', cell: (sequence) => clipped(sequence.service) },
  { title: 'State', cell: (sequence) => badge(sequence.state) },
  { title: 'Acknowledged', class: 'optional', cell: (sequence) => clipped(numbers(sequence.acknowledged)) },
  { title: 'Gaps', class: 'optional', cell: (sequence) => clipped(numbers(sequence.gaps)) },
  { title: 'Waiting', class: 'number', cell: (sequence) => count(sequence.waiting) },
  { title: 'Idle', class: 'number optional', cell: (sequence) => duration(sequence.idleMs) },
];

/** @param {any} sequence */
function describe(sequence) {
  const waitsFor = sequence.direction === 'in' ? 'messages, for their turn' : 'messages, to be sent';
  const about = facts([
    ['Peer', peerOf(sequence)],
    ['Service', sequence.service],
    ['WS-RM version', sequence.version],
    ['Acknowledged', numbers(sequence.acknowledged)],
    ['Gaps', numbers(sequence.gaps)],
  ]);
  return [
    h('div.stats', stat('Waiting', count(sequence.waiting), waitsFor), stat('Idle', duration(sequence.idleMs))),
    card(['Sequence', badge(sequence.state)], about),
  ];
}

/** @param {import('./common.js').Page} page */
export default async function (page) {
  const id = page.path.join('/');
  if (id) {
    page.title(id);
    return watch(page, async () => describe((await call('GetSequence', { id })).sequence));
  }
  const hint = 'One shows here while a caller, or this server, sends messages by WS-ReliableMessaging.';
  const sequences = listing('ListSequences', 'sequence', COLUMNS, empty('No sequences.', hint));
  await page.poll(sequences.refresh);
  page.root.append(panel(sequences.element));
}
