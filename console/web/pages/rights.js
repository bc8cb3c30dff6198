/* Who holds each right, what one user may do, and the changing of a task's `allow`. */
import { call } from '../api.js';
import { address } from '../page.js';
import { h, loadStyles, refill } from '../ui/dom.js';
import { field, filters, input } from '../ui/form.js';
import { badge, button, card, empty, link, problem } from '../ui/parts.js';
import { table } from '../ui/table.js';

/**
 * @typedef {object} Right
 * @property {string} subject
 * @property {string} [name]
 * @property {string} right
 * @property {string[]} holder
 * @property {boolean} inherited
 * @property {string[]} needs
 * @property {boolean} [held]
 */

/** @type {Record<string, string>} */
const MEANINGS = {
  default: 'Each right that nothing else gives',
  manage: 'This console; all jobs, subscriptions and contexts',
  modify: 'Deploying, and changing users',
  monitor: 'Metrics and sources',
  work: 'Answering the calls of worker components',
};

/** @param {string} holder */
function holderChip(holder) {
  const group = /^group:(.*)/s.exec(holder)?.[1];
  return group ? h('a.chip', { href: address(['users'], { group }) }, holder) : h('span.chip', holder);
}

/** @param {Right} right */
function holders({ subject, right, holder, inherited, needs, held }) {
  const remarks = [
    inherited ? 'by default' : subject === 'task' && right === 'modify' && 'and managers',
    needs.length > 0 && `if they may execute ${needs.join(', ')}`,
  ];
  return h(
    'div.holders',
    held !== undefined && badge(held ? 'yes' : 'no', held ? 'good' : 'bad'),
    holder.length ? holder.map(holderChip) : h('span.muted', 'nobody'),
    h('span.muted', remarks.filter(Boolean).join(', ')),
  );
}

/**
 * @param {Right[]} rights
 * @param {() => Promise<void>} refresh
 */
function taskTable(rights, refresh) {
  const modifying = new Map(rights.filter(({ right }) => right === 'modify').map((each) => [each.name, each]));
  /** @param {Right} row */
  const changer = ({ name = '' }) => {
    const change = async () => (await (await import('./allow.js')).changeAllow(name)) && refresh();
    const element = button('Change', change, 'small');
    element.ariaLabel = `Change who may use ${name}`;
    return element;
  };
  /** @type {import('../ui/table.js').Column<Right>[]} */
  const columns = [
    { title: 'Task', class: 'wrap', cell: ({ name }) => name },
    { title: 'Execute', class: 'wrap execute', cell: holders },
    { title: 'Modify', class: 'wrap modify', cell: ({ name }) => holders(/** @type {Right} */ (modifying.get(name))) },
    { title: '', cell: changer },
  ];
  return table(columns, rights.filter(({ right }) => right === 'execute'), 'This app has no tasks.');
}

/**
 * @param {Right[]} rights
 * @param {() => Promise<void>} refresh
 */
function cards(rights, refresh) {
  /** @param {string[]} subjects */
  const of = (...subjects) => rights.filter(({ subject }) => subjects.includes(subject));
  /** @type {import('../ui/table.js').Column<Right>[]} */
  const common = [
    { title: 'Right', cell: ({ right }) => right },
    { title: 'Held by', class: 'wrap', cell: holders },
  ];
  /** @type {import('../ui/table.js').Column<Right>} */
  const meaning = { title: 'For', class: 'wrap optional', cell: ({ right }) => h('span.muted', MEANINGS[right]) };
  /** @type {import('../ui/table.js').Column<Right>} */
  const what = { title: 'Of', class: 'wrap', cell: ({ subject, name }) => [h('span.muted', subject), ' ', name] };
  const services = of('service', 'component');
  const behind = of('service').length > 0 && h('p.muted', 'Where a task carries out an operation, its rights decide.');
  return [
    card('Tasks', h('div.stacking', taskTable(of('task'), refresh))),
    services.length > 0 && card('Services and components', table([what, ...common], services), behind),
    card('The app', table([...common, meaning], of('app'))),
    card('Topics, spaces and contexts', table([what, ...common], of('topic', 'space', 'contexts'))),
  ];
}

/** @param {import('../page.js').Page} page */
export default async function (page) {
  await loadStyles('pages/steering.css');
  let wanted = Object.fromEntries(page.query);
  const body = h('div.stack.rights');
  if (!(await call('ListRights')).restricted) {
    const [user, setting] = [link(address(['users']), 'a user'), h('code', 'security: {require: [username]}')];
    const hint = ['To change that, put ', user, ' into the group admins, and add ', setting, ' to lather.yaml.'];
    page.root.append(h('div.card', empty('This app lets everyone do everything.', hint)));
    return;
  }
  let latest = 0;
  const refresh = async () => {
    const turn = ++latest;
    const { user, groups } = wanted;
    const group = groups?.split(',').map((name) => name.trim()).filter(Boolean);
    /** @type {import('../ui/dom.js').Child} */
    const shown = await call('ListRights', { user, groups: group && { group } }).then(
      ({ right }) => cards(right, refresh),
      (error) => problem(error, user && !groups && 'For one who is not in the users file, give the groups too.'),
    );
    if (turn !== latest) return;
    page.title(user ? `What ${user} may do` : 'Rights');
    refill(body, shown);
  };
  const fields = [
    field('For the user', input('user', { value: wanted.user, placeholder: 'Name' })),
    field('With the groups', input('groups', { value: wanted.groups, placeholder: 'As in the users file' })),
  ];
  const search = filters(page, fields, (values) => {
    wanted = values;
    return refresh();
  });
  await refresh();
  page.root.append(search, body);
}
