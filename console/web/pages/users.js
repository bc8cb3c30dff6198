/* The users of the users file, and their groups. */
import { call, session } from '../api.js';
import { address } from '../page.js';
import { dialog } from '../ui/dialog.js';
import { h, loadStyles, refill } from '../ui/dom.js';
import { field, filters, input, linesIn } from '../ui/form.js';
import { count, sentence } from '../ui/format.js';
import { notify } from '../ui/notice.js';
import { badge, button, card, empty, link } from '../ui/parts.js';
import { pagedTable } from '../ui/table.js';

/**
 * @typedef {{name: string, group: string[], digest: boolean, token: boolean, manages: boolean}} User
 * @typedef {{name: string, members: number, named: boolean}} Group
 */

const PAGE_SIZE = 25;

/** @param {string[]} groups */
function groupsField(groups) {
  const control = h('textarea', { name: 'groups', rows: 3, spellcheck: 'false' }, groups.join('\n'));
  return field('Groups', control, 'One to a line.');
}

/** @param {boolean} hasDigest */
function passwordFields(hasDigest) {
  const attributes = { type: 'password', required: true, autocomplete: 'new-password' };
  const digest = input('digest', { type: 'checkbox', checked: hasDigest });
  return [
    field('Password', input('password', attributes)),
    field('Password again', input('again', attributes)),
    h('label.tick', digest, 'Accept password digests too, for which it is kept in clear text'),
  ];
}

/** @param {Record<string, string>} values */
function passwordIn({ password, again, digest }) {
  if (password !== again) throw new Error('The two passwords differ.');
  return { password, digest: Boolean(digest) };
}

function add() {
  return dialog({
    title: 'Add a user',
    body: [field('Name', input('name', { required: true })), passwordFields(false), groupsField([])],
    verb: 'Add',
    async submit(values) {
      await call('CreateUser', { name: values.name, group: linesIn(values.groups), ...passwordIn(values) });
      notify(`Added ${values.name}.`);
    },
  });
}

/** @param {User} user */
function changeGroups({ name, group }) {
  return dialog({
    title: `Groups of ${name}`,
    body: groupsField(group),
    verb: 'Save',
    async submit(values) {
      await call('PutUser', { name, groups: { group: linesIn(values.groups) } });
      notify(`Changed the groups of ${name}.`);
    },
  });
}

/** @param {User} user */
function changePassword({ name, digest, token }) {
  return dialog({
    title: `New password for ${name}`,
    body: [passwordFields(digest), token && h('p.muted', 'This also ends the token.')],
    verb: 'Save',
    async submit(values) {
      await call('PutUser', { name, ...passwordIn(values) });
      if (name === session.name && session.authorization.startsWith('Basic')) session.begin(name, values.password);
      notify(`Changed the password of ${name}.`);
    },
  });
}

/** @param {User} user */
function remove({ name }) {
  return dialog({
    title: `Delete ${name}?`,
    body: h('p', name === session.name && 'That is you. ', 'The password and any token stop working within a second.'),
    verb: 'Delete',
    danger: true,
    async submit() {
      await call('DeleteUser', { name });
      notify(`Deleted ${name}.`);
    },
  });
}

/** @type {[string, (user: User) => Promise<boolean>][]} */
const CHANGES = [['Groups', changeGroups], ['Password', changePassword], ['Delete', remove]];

/** @param {User} user */
function userCell({ name, manages }) {
  return [link(address(['rights'], { user: name }), name), ' ', manages && badge('manager', 'busy')];
}

/** @param {string} text in which backquotes stand round settings */
function remark(text) {
  return h('p.remark', sentence(text).split('`').map((part, index) => (index % 2 ? h('code', part) : part)));
}

/** @param {User} user */
function logins({ digest, token }) {
  return ['password', digest && 'digest', token && 'token'].filter(Boolean).join(', ');
}

/** @param {string} name */
function groupLink(name) {
  return link(address(['users'], { group: name }), name);
}

function groupTable() {
  /** @type {import('../ui/table.js').Column<Group>[]} */
  const columns = [
    { title: 'Group', class: 'wrap', cell: ({ name }) => groupLink(name) },
    { title: 'Has rights', cell: ({ named }) => (named ? 'yes' : h('span.muted', 'no')) },
    { title: 'Members', class: 'number', cell: ({ members }) => count(members) },
  ];
  /** @param {string} [after] */
  const load = async (after) => {
    const { group, next } = await call('ListGroups', { maxCount: PAGE_SIZE, after });
    return { rows: group, next };
  };
  return pagedTable(columns, load, empty('No groups.', 'A group comes to be when a user is put into it.'));
}

/** @param {import('../page.js').Page} page */
export default async function (page) {
  await loadStyles('pages/steering.css');
  let wanted = { prefix: page.query.get('prefix') ?? undefined, group: page.query.get('group') ?? undefined };
  const notices = h('div.stack.remarks');
  const adder = button('Add a user', () => refreshAfter(add()), 'primary');

  /** @param {Promise<boolean>} change */
  async function refreshAfter(change) {
    if (await change) await Promise.all([users.refresh(), groups.refresh()]);
  }

  /**
   * @param {User} user
   * @param {string} label
   * @param {(user: User) => Promise<boolean>} change
   */
  function action(user, label, change) {
    const element = button(label, () => refreshAfter(change(user)), change === remove ? 'small danger' : 'small');
    element.ariaLabel = `${label}: ${user.name}`;
    return !adder.hidden && element;
  }

  /** @type {import('../ui/table.js').Column<User>[]} */
  const columns = [
    { title: 'User', class: 'wrap', cell: userCell },
    { title: 'Groups', class: 'wrap', cell: ({ group }) => group.map((name, at) => [at > 0 && ', ', groupLink(name)]) },
    { title: 'Logs in by', class: 'optional', cell: logins },
    { title: '', class: 'below', cell: (user) => CHANGES.map(([label, change]) => action(user, label, change)) },
  ];
  /** @param {string} [after] */
  const load = async (after) => {
    const { user, next, notice, readOnly } = await call('ListUsers', { ...wanted, maxCount: PAGE_SIZE, after });
    const remarks = [...notice, ...(readOnly ? [`You cannot change users here: ${readOnly}`] : [])];
    refill(notices, remarks.map(remark));
    adder.hidden = Boolean(readOnly);
    return { rows: user, next };
  };
  const nothing = empty('No users found.', 'They are kept in users.json, in the app’s folder.');
  const users = pagedTable(columns, load, nothing);
  users.element.classList.add('stacking');
  const groups = groupTable();
  const fields = [
    field('Name begins with', input('prefix', { value: wanted.prefix })),
    field('In the group', input('group', { value: wanted.group })),
  ];
  const search = filters(page, fields, ({ prefix, group }) => {
    wanted = { prefix, group };
    return users.restart();
  });
  await Promise.all([users.refresh(), groups.refresh()]);
  page.title('Users', adder);
  page.root.append(notices, search, card('In the users file', users.element), card('Groups', groups.element));
}
