/* A form for a request. What is left out is not built until it is wanted, since a type may hold itself. */
import { h } from '../ui/dom.js';
import { select } from '../ui/form.js';
import { button } from '../ui/parts.js';
import { scalarControl } from './scalars.js';
import { concreteShapes, messageShape } from './shape.js';

/**
 * @typedef {import('./scalars.js').Control} Control
 * @typedef {import('./shape.js').Field} Field
 * @typedef {import('./shape.js').Shape} Shape
 *
 * @typedef {object} Site
 * @property {Shape[]} types
 * @property {number} blanks how many records above this one have no example
 */

const MOST_BLANKS = 3;

/** @type {Record<string, string>} */
const TITLES = {
  _headers: 'header blocks',
  _body: 'body',
  _text: 'text',
  _any: 'other elements',
  _attributes: 'other attributes',
};

/**
 * A wrapper of one single value is that value.
 * @param {Site} site
 * @param {Field} field
 */
function shapeOf({ types }, field) {
  /** @param {Field} own */
  const declared = ({ type }) => (typeof type === 'number' ? types[type] : type);
  const shape = declared(field);
  const inner = shape.kind === 'wrapper' ? shape.fields?.[0] : undefined;
  return inner && !inner.repeats && !declared(inner).fields ? declared(inner) : shape;
}

/**
 * The members of a record. A member's control reads as `"name":value`.
 * @param {Control[]} members
 */
function readMembers(members) {
  return members.map((member) => member.read()).filter(Boolean).join(',');
}

/**
 * A select, and below it the members that go with what is chosen. Each set is built once, so typing is not lost.
 * @param {string} title
 * @param {string[]} labels
 * @param {number} chosen
 * @param {(index: number) => Control[]} build
 * @returns {Control}
 */
function alternatives(title, labels, chosen, build) {
  /** @type {Control[][]} */
  const built = [];
  const picker = select(title, labels.map((label) => [label, label]));
  const below = h('div.members');
  const members = () => (built[picker.selectedIndex] ??= build(picker.selectedIndex));
  const show = () => below.replaceChildren(...members().map(({ element }) => element));
  picker.selectedIndex = Math.max(chosen, 0);
  picker.addEventListener('change', show);
  show();
  const element = h('div.members', h('label.member', h('span.title.muted', title), picker), below);
  return { element, read: () => readMembers(members()) };
}

/**
 * @param {Site} site
 * @param {Field[]} fields of the record
 * @param {string[][]} branches
 * @param {any} record
 */
function choice(site, fields, branches, record) {
  /** @param {string} name */
  const isGiven = (name) => record?.[name] !== undefined && record[name]?.length !== 0;
  const given = branches.findIndex((names) => names.some(isGiven));
  const labels = branches.map((names) => names.map((name) => TITLES[name] ?? name).join(', ') || 'none');
  return alternatives('one of', labels, given >= 0 ? given : branches.findIndex((names) => !names.length), (index) => {
    const own = fields.filter(({ name }) => branches[index].includes(name));
    return own.map((field) => member(site, { ...field, optional: own.length > 1 }, record?.[field.name]));
  });
}

/**
 * @param {Site} site
 * @param {Shape} shape
 * @param {any} record
 */
function membersOf(site, { fields = [], choices = [] }, record) {
  return fields.flatMap((field) => {
    const branches = choices.find((each) => each.flat().includes(field.name));
    if (!branches) return [member(site, field, record?.[field.name])];
    return branches.flat()[0] === field.name ? [choice(site, fields, branches, record)] : [];
  });
}

/**
 * @param {Site} site
 * @param {Shape} shape
 * @param {any} record
 * @returns {Control}
 */
function recordControl(site, shape, record) {
  const inner = { ...site, blanks: record ? 0 : site.blanks + 1 };
  const kinds = shape.derived ? concreteShapes(site.types, shape) : [];
  /** @param {number} index */
  const ofKind = (index) => {
    const mark = { element: h('span', { hidden: true }), read: () => `"_type":${JSON.stringify(kinds[index].name)}` };
    return [...(kinds[index] === shape ? [] : [mark]), ...membersOf(inner, kinds[index], record)];
  };
  const labels = kinds.map(({ name }) => name ?? 'as declared');
  const members = kinds.length
    ? [alternatives('type', labels, labels.indexOf(record?._type), ofKind)]
    : membersOf(inner, shape, record);
  const element = h('div.members', members.map((each) => each.element));
  if (!members.length) element.append(h('p.muted', 'Nothing to fill in.'));
  return { element, read: () => `{${readMembers(members)}}` };
}

/**
 * @param {() => Control} build
 * @returns {Control}
 */
function folded(build) {
  /** @type {Control | undefined} */
  let control;
  const unfold = () => {
    control = build();
    element.replaceChildren(control.element);
    focusWithin(element);
  };
  const element = h('div', button('Fill in', unfold, 'small'));
  return { element, read: () => control?.read() ?? '{}' };
}

/** @param {HTMLElement} element */
function focusWithin(element) {
  const controls = /** @type {HTMLElement[]} */ ([element, ...element.querySelectorAll('*')]);
  const first = controls.find((each) => each.matches('input, select, textarea, button'));
  first?.focus();
  if (first instanceof HTMLInputElement) first.select();
}

/**
 * One occurrence of a field.
 * @param {Site} site
 * @param {Field} field
 * @param {any} value
 * @returns {Control}
 */
function single(site, field, value) {
  const shape = shapeOf(site, field);
  if (!shape.fields) return scalarControl(shape, field, value);
  if (site.blanks >= MOST_BLANKS && !value) return folded(() => single({ ...site, blanks: 0 }, field, value));
  if (shape.kind === 'record') return recordControl(site, shape, value);
  return valueControl({ ...site, blanks: site.blanks + 1 }, { ...shape.fields[0], name: field.name }, value);
}

/**
 * A new item starts as the example's first.
 * @param {Site} site
 * @param {Field} field
 * @param {any[]} values
 * @returns {Control}
 */
function listControl(site, field, values) {
  /** @type {Set<Control>} */
  const items = new Set();
  /** @param {any} value */
  const add = (value) => {
    const item = single(site, field, value);
    const remove = () => {
      items.delete(item);
      row.remove();
      adder.focus();
    };
    const remover = button('Remove', remove, 'small quiet');
    remover.ariaLabel = `Remove from ${field.name}`;
    const row = h('div.item', item.element, remover);
    items.add(item);
    adder.before(row);
    return item.element;
  };
  const adder = button(`Add to ${TITLES[field.name] ?? field.name}`, () => focusWithin(add(values[0])), 'small');
  const element = h('div.items', adder);
  values.forEach(add);
  return { element, read: () => `[${[...items].map((item) => item.read()).join(',')}]` };
}

/**
 * @param {Site} site
 * @param {Field} field
 * @param {any} value
 */
function valueControl(site, field, value) {
  return field.repeats ? listControl(site, field, [value ?? []].flat()) : single(site, field, value);
}

/**
 * @param {string} label
 * @param {boolean} checked
 */
function checkbox(label, checked) {
  return h('input', { type: 'checkbox', checked, 'aria-label': label });
}

/**
 * @param {Site} site
 * @param {Field} field
 * @param {any} value
 * @returns {Control}
 */
function member(site, field, value) {
  const { name, optional, repeats, nillable, description } = field;
  const shape = shapeOf(site, field);
  const given = optional && !repeats && checkbox(`Give ${name}`, value !== undefined);
  const nil = nillable && !repeats && checkbox(`${name} is nil`, value === null);
  const place = h('div.value');
  /** @type {Control | undefined} */
  let control;
  const isOut = () => given && !given.checked;
  const isNil = () => nil && nil.checked;
  const show = () => {
    if (isOut() || isNil()) place.replaceChildren(h('p.muted.absent', isOut() ? 'left out' : 'nil'));
    else place.replaceChildren((control ??= valueControl(site, field, value ?? undefined)).element);
  };
  for (const box of [given, nil]) if (box) box.addEventListener('change', show);
  show();
  const kind = shape.fields ? shape.name?.replace(/^\{.*\}/, '') : shape.kind;
  const title = h(
    'div.title',
    h(given ? 'label' : 'span', given, h('strong', TITLES[name] ?? name)),
    h('small', repeats ? `list${kind ? ` of ${kind}` : ''}` : kind),
    nil && h('label', nil, h('small', 'nil')),
  );
  const hint = [description, !shape.options && shape.expected].filter(Boolean).join(' ');
  const element = h('div.member', { class: shape.fields && 'nested' }, title, hint && h('small.hint', hint), place);
  if (shape.fields || repeats) Object.assign(element, { role: 'group', ariaLabel: name });
  const read = () => (isOut() ? undefined : `${JSON.stringify(name)}:${isNil() ? 'null' : control?.read()}`);
  return { element, read };
}

/**
 * @param {import('./shape.js').Form} form
 * @param {any} example
 */
export function requestControl(form, example) {
  return single({ types: form.types, blanks: 0 }, { name: 'body', type: messageShape(form) }, example);
}
