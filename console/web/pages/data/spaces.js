/* The public tuple spaces, and the tuples of one. */
import { call } from '../../api.js';
import { address } from '../../page.js';
import { confirm, dialog } from '../../ui/dialog.js';
import { h, refill } from '../../ui/dom.js';
import { field, input, select } from '../../ui/form.js';
import { bytes, count, duration, time } from '../../ui/format.js';
import { notify } from '../../ui/notice.js';
import { badge, button, card, empty, facts, link, stat } from '../../ui/parts.js';
import { viewer } from '../../ui/viewer.js';
import { clipped, listing, panel } from './common.js';

const TYPES = ['string', 'long', 'double', 'decimal', 'boolean', 'date', 'dateTime', 'bytes', 'xml'];
const MOST_COUNTED = 10_000;

/** @param {number} tuples */
const tally = (tuples) => count(tuples) + (tuples === MOST_COUNTED ? '+' : '');

/** @type {import('./common.js').Columns} */
const SPACE_COLUMNS = [
  { title: 'Space', class: 'mono fills', cell: (space) => link(address(['spaces', space.name]), clipped(space.name)) },
  { title: 'Ready', class: 'number', cell: (space) => tally(space.ready) },
  { title: 'Held', class: 'number', cell: (space) => tally(space.held) },
  { title: 'Oldest', class: 'number', cell: (space) => duration(space.ageMs) },
];

function fieldRows() {
  const rows = h('div.field-rows', { role: 'group', 'aria-label': 'Fields' });
  const more = button('Add a field', () => add().focus(), 'small');
  function add() {
    const type = select('type', TYPES);
    type.ariaLabel = 'Type';
    const drop = button('×', () => {
      row.remove();
      more.focus();
    }, 'quiet small');
    drop.ariaLabel = 'Remove this field';
    const row = rows.appendChild(h('div.field-row', type, input('value', { 'aria-label': 'Value' }), drop));
    return type;
  }
  add();
  const read = () => [...rows.children].map((row) => ({
    type: row.querySelector('select')?.value,
    value: row.querySelector('input')?.value,
  }));
  return { element: h('div.field', h('span', 'Fields'), rows, h('div', more)), read };
}

/**
 * @param {string} space
 * @param {() => unknown} refresh
 */
function writeButton(space, refresh) {
  const ask = async () => {
    const fields = fieldRows();
    const body = [
      field('Space', input('space', { value: space, required: true })),
      fields.element,
      h(
        'div.side-by-side',
        field('Priority', input('priority', { type: 'number', placeholder: '0' }), 'Higher is taken sooner.'),
        field('Life in seconds', input('life', { type: 'number', min: 1 }), 'Empty: until it is taken.'),
      ),
    ];
    /** @param {Record<string, string>} values */
    const submit = ({ space, priority, life }) => {
      return call('CreateTuple', { space, priority, leaseMs: life && Number(life) * 1000, field: fields.read() });
    };
    if (!(await dialog({ title: 'Write a tuple', body, verb: 'Write', submit }))) return;
    notify('The tuple is written.');
    await refresh();
  };
  return button('Write a tuple', ask, 'primary');
}

/** @param {any} tuple */
function fieldsOf(tuple) {
  if (tuple.field.length === 0) return [h('span.muted', `${bytes(tuple.size)} of fields`)];
  return tuple.field.map((/** @type {{type: string, value: string}} */ { type, value }) => {
    const text = value.slice(0, 120);
    return h('span.tuple-field', { class: type, title: type }, type === 'string' ? `"${text}"` : text);
  });
}

/** @param {any} listed */
async function showTuple(listed) {
  const tuple = listed.field.length > 0 ? listed : (await call('GetTuple', { id: listed.id })).tuple;
  const about = facts([
    ['State', badge(tuple.state)],
    ['Priority', tuple.priority],
    ['Written', time(tuple.written)],
    ['Expires', tuple.expires && time(tuple.expires)],
    ['Held until', tuple.heldUntil && time(tuple.heldUntil)],
    ['Size', bytes(tuple.size)],
  ]);
  const fields = tuple.field.map((/** @type {any} */ { type, value }, /** @type {number} */ index) => {
    return h('div', h('h3', `Field ${index}`, h('small', type)), viewer(value, `Field ${index}`));
  });
  const rest = fields.length > 0 ? h('div.entries', fields) : h('p.muted', 'It is too large to show.');
  await dialog({ title: 'Tuple', body: [about, rest], wide: true });
}

/**
 * @param {any} tuple
 * @param {() => unknown} refresh
 */
function actionsOn(tuple, refresh) {
  const remove = async () => {
    const loss = tuple.state === 'held' ? 'Its holder can no longer confirm it.' : 'Nobody can take it any more.';
    if (!(await confirm('Remove this tuple?', [h('code.tuple', fieldsOf(tuple)), loss], 'Remove'))) return;
    await call('DeleteTuple', { id: tuple.id });
    await refresh();
  };
  const buttons = [button('Show', () => showTuple(tuple), 'small'), button('Remove', remove, 'small danger')];
  // Two tuples can look the same, and a refresh keeps the rows that do.
  buttons.forEach((each) => (each.dataset.id = tuple.id));
  return buttons;
}

/**
 * @param {import('./common.js').Page} page
 * @param {string} name
 */
async function showSpace(page, name) {
  /** @type {import('./common.js').Columns} */
  const columns = [
    { title: 'Fields', class: 'mono fills', cell: (tuple) => clipped(fieldsOf(tuple)) },
    { title: 'State', class: 'optional', cell: (tuple) => badge(tuple.state) },
    { title: 'Priority', class: 'number optional', cell: (tuple) => tuple.priority },
    { title: 'Written', class: 'number optional', cell: (tuple) => time(tuple.written) },
    { title: 'Expires', class: 'number optional', cell: (tuple) => time(tuple.expires) },
    { title: '', cell: (tuple) => actionsOn(tuple, () => refresh()) },
  ];
  const tuples = listing('ListTuples', 'tuple', columns, 'This space has no tuples.', () => ({ space: name }));
  const figures = h('div.stats');
  page.title(name);
  const refresh = await page.poll(async () => {
    const [{ space }] = await Promise.all([call('GetSpace', { name }), tuples.refresh()]);
    const oldest = stat('Oldest', duration(space.ageMs));
    refill(figures, stat('Ready', tally(space.ready)), stat('Held', tally(space.held)), oldest);
  });
  page.title(name, writeButton(name, refresh));
  page.root.append(figures, card('Tuples, in the order of taking', tuples.element));
}

/** @param {import('./common.js').Page} page */
export default async function (page) {
  if (page.path.length > 0) return showSpace(page, page.path.join('/'));
  const nothing = empty('No tuples.', 'A space shows here while it has some. Those of jobs and workers are private.');
  const spaces = listing('ListSpaces', 'space', SPACE_COLUMNS, nothing);
  page.title('Tuple spaces', writeButton('default', await page.poll(spaces.refresh)));
  page.root.append(panel(spaces.element));
}
