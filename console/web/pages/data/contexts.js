/* Active contexts, and what one holds. */
import { call } from '../../api.js';
import { h } from '../../ui/dom.js';
import { field, filters, input } from '../../ui/form.js';
import { bytes, count, time } from '../../ui/format.js';
import { badge, card, empty, facts } from '../../ui/parts.js';
import { viewer } from '../../ui/viewer.js';
import { clipped, endButton, idLink, listing, panel, watch } from './common.js';

const OWN_TYPES = 'urn:lather:context:1/';

const COMPLETION = {
  verb: 'Complete',
  thing: 'context',
  consequence: 'Its entries are removed, and calls that name it fail.',
  done: 'The context is completed.',
  operation: 'DeleteContext',
  route: 'contexts',
};

/** @param {string[]} tags */
const badges = (tags) => tags.flatMap((tag) => [badge(tag, 'plain'), ' ']);

/** @type {import('./common.js').Columns} */
const COLUMNS = [
  { title: 'Id', class: 'mono', cell: (context) => idLink('contexts', context.id) },
  { title: 'Type', class: 'optional', cell: (context) => clipped(context.type.replace(OWN_TYPES, '')) },
  { title: 'Tags', class: 'fills', cell: (context) => clipped(badges(context.tag)) },
  { title: 'Owner', class: 'optional', cell: (context) => clipped(context.owner ?? '–') },
  { title: 'Size', class: 'number optional', cell: (context) => bytes(context.size) },
  { title: 'Begun', class: 'number optional', cell: (context) => time(context.created) },
  { title: 'Expires', class: 'number optional', cell: (context) => time(context.expires) },
];

/** @param {any} entry */
function describeEntry({ name, value, version, expires }) {
  const note = h('small', `version ${count(version)}`, expires && [', expires ', time(expires)]);
  return h('div', h('h3', name, note), viewer(value, name));
}

/** @param {any} context */
function describe(context) {
  const isKept = context.type.startsWith(`${OWN_TYPES}kept/`);
  const about = facts([
    ['Type', context.type.replace(OWN_TYPES, '')],
    ['Owner', context.owner],
    ['Tags', context.tag.length > 0 && badges(context.tag)],
    ['Begun', time(context.created)],
    ['Expires', time(context.expires)],
    ['Version', count(context.version)],
    ['Nested', context.depth > 0 && `${context.depth} deep`],
    ['Participants', count(context.participants)],
    ['Size', bytes(context.size)],
    ['Readers', context.reader.join(', ')],
    ['Writers', context.writer.join(', ')],
  ]);
  const nothing = empty(isKept ? 'A service keeps this context, and its entries are private.' : 'It has no entries.');
  const contents = context.content.map((/** @type {string} */ each) => viewer(each, 'Contents'));
  return [
    card(['Context', !isKept && endButton(COMPLETION, context.id)], about),
    card('Entries', context.entry.length > 0 ? h('div.entries', context.entry.map(describeEntry)) : nothing),
    contents.length > 0 && card('Contents', contents),
  ];
}

/** @param {import('./common.js').Page} page */
export default async function (page) {
  const id = page.path.join('/');
  if (id) {
    page.title(/^\d+$/.test(id) ? `Context ${id}` : id);
    return watch(page, async () => describe((await call('GetContext', { id })).context));
  }
  /** @type {Record<string, string | undefined>} */
  let wanted = Object.fromEntries(page.query);
  const request = () => ({ tag: wanted.tag, type: wanted.type?.replace(/^[^:]*$/, `${OWN_TYPES}$&`) });
  const hint = 'Callers begin them at /context, and a task with a session does so for each browser.';
  const nothing = empty('No active contexts.', hint);
  const contexts = listing('ListContexts', 'context', COLUMNS, nothing, request);
  const fields = [
    field('Tag', input('tag', { value: wanted.tag })),
    field('Type', input('type', { value: wanted.type })),
  ];
  const search = filters(page, fields, (values) => {
    wanted = values;
    return contexts.restart();
  });
  await page.poll(contexts.refresh);
  page.root.append(panel(search, contexts.element));
}
