/* Components: their calls, what they take and give, stopping and starting, and instances. */
import { call } from '../api.js';
import { address } from '../page.js';
import { dialog } from '../ui/dialog.js';
import { h, loadStyles, refill } from '../ui/dom.js';
import { field, input } from '../ui/form.js';
import { count } from '../ui/format.js';
import { notify } from '../ui/notice.js';
import { badge, button, card, empty, link, stat } from '../ui/parts.js';
import { table } from '../ui/table.js';

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} type
 * @property {string} [description]
 * @property {boolean} sensitive
 * @property {string} [default]
 *
 * @typedef {{name: string, description?: string, input: Field[], output: Field[], open: boolean}} Method
 *
 * @typedef {object} Component
 * @property {string} name
 * @property {string} [kind]
 * @property {string} [description]
 * @property {string} [label]
 * @property {string} state
 * @property {number} [instances]
 * @property {number} [fileInstances]
 * @property {boolean} overridden
 * @property {number} running
 * @property {number} waiting
 * @property {Method[]} method
 */

const GONE = 'no longer in the app';

/**
 * @param {Component} component
 * @param {() => Promise<void>} refresh
 * @param {string} [classes]
 */
function switcher({ name, state }, refresh, classes) {
  const verb = state === 'stopped' ? 'Start' : 'Stop';
  const flip = async () => {
    await call(`${verb}Component`, { name });
    notify(verb === 'Stop' ? `Stopped ${name}. Calls to it wait until it is started.` : `Started ${name}.`);
    await refresh();
  };
  const element = button(verb, flip, classes);
  element.ariaLabel = `${verb} ${name}`;
  return element;
}

/**
 * @param {string} name
 * @param {() => Promise<void>} refresh
 * @param {string} [classes]
 */
function sizer(name, refresh, classes) {
  const ask = async () => {
    /** @type {Component} */
    const { instances, fileInstances, overridden } = (await call('GetComponent', { name })).component;
    const value = overridden && instances;
    const control = input('instances', { type: 'number', min: 1, max: 100000, value, placeholder: fileInstances });
    const usual = fileInstances ? `the ${count(fileInstances)} of its file` : 'its file';
    const isSet = await dialog({
      title: `Instances of ${name}`,
      body: field('Calls at once, on each node', control, `Leave it empty to go back to ${usual}.`),
      verb: 'Set',
      submit: (values) => call('PutComponent', { name, instances: values.instances }),
    });
    if (isSet) await refresh();
  };
  const element = button('Instances', ask, classes);
  element.ariaLabel = `Instances of ${name}`;
  return element;
}

/** @param {import('../page.js').Page} page */
async function showAll(page) {
  const body = h('div.card');
  /** @type {import('../ui/table.js').Column<Component>[]} */
  const columns = [
    { title: 'Component', class: 'wrap', cell: ({ name }) => link(address(['components', name]), name) },
    { title: 'Kind', class: 'optional', cell: ({ kind }) => kind ?? h('span.muted', GONE) },
    { title: 'Description', class: 'wrap optional', cell: ({ description }) => h('span.muted', description) },
    { title: 'State', cell: ({ state }) => badge(state) },
    { title: 'Running', class: 'number optional', cell: ({ running }) => count(running) },
    { title: 'Waiting', class: 'number optional', cell: ({ waiting }) => count(waiting) },
    {
      title: 'Instances',
      class: 'number optional',
      cell: (row) => [row.overridden && [badge('set', 'busy'), ' '], count(row.instances)],
    },
    {
      title: '',
      cell: (row) => [sizer(row.name, refreshNow, 'small optional'), switcher(row, refreshNow, 'small switch')],
    },
  ];
  const nothing = empty('This app has no components.', 'Each file in components/ is one, which tasks can call.');
  const refreshNow = () => refresh();
  page.root.append(body);
  const refresh = await page.poll(async () => {
    const { component } = await call('ListComponents');
    refill(body, table(columns, component, nothing));
  });
}

/**
 * @param {string} title
 * @param {Field[]} fields
 * @param {string} nothing
 */
function fieldList(title, fields, nothing) {
  /** @param {Field} own */
  const describe = (own) => [
    h('dt', h('code', own.name), own.sensitive && badge('sensitive', 'warn')),
    h('dd', own.type, own.default && [', by default ', h('code', own.default)], h('p.muted', own.description)),
  ];
  return h('div', h('h3', title), fields.length ? h('dl.signature', fields.map(describe)) : h('p.muted', nothing));
}

/**
 * @param {Component} component
 * @param {Method} method
 */
function methodCard(component, method) {
  return card(
    method.name,
    method.description !== component.description && method.description && h('p.muted', method.description),
    h(
      'div.columns',
      fieldList('Inputs', method.input, 'None.'),
      fieldList('Outputs', method.output, method.open ? 'Any.' : 'None.'),
    ),
  );
}

/** @param {Component} component */
function figures({ state, kind, label, running, waiting, instances, fileInstances, overridden }) {
  const remark = { stopped: 'calls wait', paused: 'its peer does not answer' }[state];
  return [
    stat('State', state, remark),
    stat('Kind', kind ?? '–', kind ? label && `on machines labelled ${label}` : GONE),
    stat('Running', count(running), 'on this node'),
    stat('Waiting', count(waiting), 'on this node'),
    stat('Instances', count(instances), overridden ? `set here; its file says ${count(fileInstances)}` : 'by its file'),
  ];
}

/**
 * @param {import('../page.js').Page} page
 * @param {string} name
 */
async function showOne(page, name) {
  const [actions, about, stats, methods] = [h('div.row'), h('p'), h('div.stats'), h('div.stack')];
  const refreshNow = () => refresh();
  page.title(name, actions);
  page.root.append(about, stats, methods);
  const refresh = await page.poll(async () => {
    /** @type {Component} */
    const component = (await call('GetComponent', { name })).component;
    refill(about, component.description);
    about.hidden = !component.description;
    refill(actions, sizer(name, refreshNow), switcher(component, refreshNow));
    refill(stats, figures(component));
    refill(methods, ...component.method.map((method) => methodCard(component, method)));
  });
}

/** @param {import('../page.js').Page} page */
export default async function (page) {
  await loadStyles('pages/steering.css');
  await (page.path.length ? showOne(page, page.path[0]) : showAll(page));
}
