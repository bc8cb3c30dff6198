/* What came of a trial: both envelopes, and each handler's move. */
import { h } from '../ui/dom.js';
import { duration } from '../ui/format.js';
import { badge, card } from '../ui/parts.js';
import { table } from '../ui/table.js';
import { viewer } from '../ui/viewer.js';

/**
 * @typedef {object} Move
 * @property {string} handler
 * @property {string} way
 * @property {string} move
 * @property {boolean} suspended
 * @property {number} microseconds
 * @property {string[]} note
 *
 * @typedef {object} Trial
 * @property {number} status
 * @property {string} [fault]
 * @property {number} microseconds
 * @property {string} [request]
 * @property {string} [reply]
 * @property {string} [omitted]
 * @property {Move[]} move
 */

/** @type {Record<string, string>} */
const WAYS = { in: '↓ in', service: '● service', out: '↑ out', fault: '↑ fault' };

/** @param {number} microseconds */
function timeTaken(microseconds) {
  return microseconds < 1000 ? `${microseconds} µs` : duration(microseconds / 1000);
}

/** @param {Move} move */
function notes({ note }) {
  return note.map((text) => {
    const [, label, rest] = /^([^:]*): (.*)$/s.exec(text) ?? [];
    return h('p', h('span.muted', label), ' ', rest);
  });
}

/** @param {Move} move */
function verdict({ move, suspended }) {
  const shown = move === 'next' ? h('span.muted', move) : badge(move, move === 'fault' ? 'bad' : 'busy');
  return [suspended && h('span.muted', 'waited, '), shown];
}

/** @type {import('../ui/table.js').Column<Move>[]} */
const COLUMNS = [
  { title: 'Way', cell: ({ way }) => h('span.muted', WAYS[way]) },
  { title: 'Handler', cell: ({ handler, way }) => h(way === 'service' ? 'strong' : 'span', handler) },
  { title: 'Move', cell: verdict },
  { title: 'Time', class: 'number', cell: ({ microseconds }) => timeTaken(microseconds) },
  { title: 'Changed or found', class: 'wrap notes', cell: notes },
];

/** @param {Trial} trial */
export function outcome({ status, fault, microseconds, request, reply, omitted, move }) {
  const summary = [
    badge(fault ?? 'answered', fault ? 'bad' : 'good'),
    h('span.muted', `HTTP ${status}, ${timeTaken(microseconds)}`),
  ];
  const absence = omitted ? `It is not shown: ${omitted}.` : 'It is empty.';
  return [
    h(
      'div.columns',
      card('Sent', request ? viewer(request, 'The request') : h('p.muted', 'It cannot be masked, so it is not shown.')),
      card(['Reply', summary], reply ? viewer(reply, 'The reply') : h('p.muted', absence)),
    ),
    card('Through the chain', h('div.moves', table(COLUMNS, move))),
  ];
}
