/* Subscriptions of every kind: how far behind each is, and its steering. */
import { call } from '../../api.js';
import { address } from '../../page.js';
import { dialog } from '../../ui/dialog.js';
import { h } from '../../ui/dom.js';
import { field, filters, input, select } from '../../ui/form.js';
import { count, duration, time } from '../../ui/format.js';
import { notify } from '../../ui/notice.js';
import { badge, button, card, empty, facts, link, stat } from '../../ui/parts.js';
import { clipped, endButton, idLink, listing, panel, shortId, topicLinks, watch } from './common.js';

/** @type {Record<string, string>} */
const KINDS = {
  'webhook': 'Webhook',
  'pull': 'Pull',
  'soap-push': 'SOAP push',
  'soap-pull': 'SOAP pull',
  'pull-point': 'To a pull point',
  'connection': 'Connection',
  'task': 'Task',
  'wait': 'Waiting job',
  'link': 'Link',
  'bridge': 'Bridge',
  'flow': 'Stage of a flow',
};

const DELETION = {
  verb: 'Delete',
  thing: 'subscription',
  consequence: 'It loses its place in the log, and its subscriber is not told.',
  done: 'The subscription is deleted.',
  operation: 'DeleteSubscription',
  route: 'subscriptions',
};

/** @param {any} subscription */
const beneficiary = ({ target, owner, host }) => target ?? owner ?? host ?? '–';

/** @param {any} subscription */
function lagOf({ lag, lagExact }) {
  return lagExact || !lag ? count(lag) : `≤ ${count(lag)}`;
}

/**
 * @param {any} subscription
 * @param {() => unknown} refresh
 */
function pauseButton({ id, state, kind }, refresh) {
  const verb = state === 'paused' ? 'Resume' : 'Pause';
  const change = () => call(`${verb}Subscription`, { id }).then(refresh);
  return state !== 'ended' && !['wait', 'flow'].includes(kind) && button(verb, change, 'small');
}

/** @param {import('./common.js').Page} page */
async function showAll(page) {
  let prefix = page.query.get('prefix') ?? '';
  /** @type {import('./common.js').Columns} */
  const columns = [
    { title: 'Id', class: 'mono', cell: (each) => idLink('subscriptions', each.id) },
    { title: 'Kind', class: 'optional', cell: (each) => KINDS[each.kind] ?? each.kind },
    { title: 'Topics', class: 'mono fills optional', cell: (each) => clipped(each.topics) },
    { title: 'For', class: 'optional', cell: (each) => clipped(shortId(beneficiary(each))) },
    { title: 'State', cell: (each) => badge(each.state) },
    { title: 'Lag', class: 'number', cell: lagOf },
    { title: 'Oldest', class: 'number optional', cell: (each) => duration(each.lagMs) },
    { title: '', class: 'optional', cell: (each) => pauseButton(each, all.refresh) },
  ];
  const nothing = empty('No subscriptions.', 'Callers subscribe at /events and /subscriptions; tasks by on and wait.');
  const all = listing('ListSubscriptions', 'subscription', columns, nothing, () => ({ prefix }));
  const control = input('prefix', { value: prefix, placeholder: 'on/, wait/, site:, bridge:, flow:' });
  const search = filters(page, [field('Id begins with', control)], (values) => {
    prefix = values.prefix ?? '';
    return all.restart();
  });
  await page.poll(all.refresh);
  page.root.append(panel(search, all.element));
}

/** @param {string} id */
function askToReplay(id) {
  const offset = input('offset', { type: 'number', min: 1, required: true });
  const moment = input('time', { type: 'datetime-local', step: 1, required: true });
  const fields = { offset: field('The first offset to deliver', offset), time: field('Your local time', moment) };
  const choice = select('from', [
    ['offset', 'An offset'],
    ['time', 'A time'],
    ['start', 'The start of the log'],
    ['now', 'Now: skip all that it is owed'],
  ]);
  const adapt = () => {
    offset.disabled = fields.offset.hidden = choice.value !== 'offset';
    moment.disabled = fields.time.hidden = choice.value !== 'time';
  };
  choice.addEventListener('change', adapt);
  adapt();
  /** @param {Record<string, string>} values */
  const submit = async (values) => {
    const from = values.time ? new Date(values.time).toISOString() : (values.offset ?? values.from);
    const { subscription } = await call('ReplaySubscription', { id, from });
    notify(`It goes on after offset ${count(subscription.cursor)}.`);
  };
  return dialog({ title: 'Replay', body: [field('From', choice), fields.offset, fields.time], verb: 'Replay', submit });
}

/**
 * @param {any} subscription
 * @param {() => unknown} refresh
 */
function describe(subscription, refresh) {
  const { id, kind, state, target, ofApp, problem } = subscription;
  const replay = !ofApp && state !== 'ended' && button('Replay', () => askToReplay(id).then(refresh), 'small');
  const terms = facts([
    ['Kind', KINDS[kind] ?? kind],
    ['Protocol', subscription.protocol],
    ['Topics', h('code', topicLinks(subscription.topics))],
    ['For', kind === 'wait' && target ? link(address(['jobs', target]), shortId(target)) : target],
    ['Owner', ofApp ? 'The app' : subscription.owner],
    ['From the host', subscription.host],
    ['Expires', subscription.expires ? time(subscription.expires) : 'Never'],
  ]);
  return [
    problem && h('div.problem', state === 'ended' ? 'It was ended: ' : 'Its last delivery failed: ', problem),
    h(
      'div.stats',
      stat('Lag', lagOf(subscription), 'events that it is owed'),
      stat('Oldest', duration(subscription.lagMs), 'the age of the first'),
      stat('Cursor', count(subscription.cursor), 'done up to this offset'),
      stat('Failures', count(subscription.failures), 'in a row'),
    ),
    card(
      ['Terms', badge(state), pauseButton(subscription, refresh), replay, !ofApp && endButton(DELETION, id)],
      terms,
      subscription.filter.map((/** @type {string} */ filter) => h('pre.viewer', filter)),
    ),
  ];
}

/** @param {import('./common.js').Page} page */
export default async function (page) {
  if (page.path.length === 0) return showAll(page);
  const id = page.path.join('/');
  page.title(id);
  /** @type {() => Promise<void>} */
  const refresh = await watch(page, async () => {
    return describe((await call('GetSubscription', { id })).subscription, () => refresh());
  });
}
