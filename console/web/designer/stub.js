/* A component that is not written yet: it has inputs and outputs, and always gives its samples. */
import { dialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { field, input } from '../ui/form.js';
import { action, section, typeNames } from './controls.js';
import { NAME_RULE, typedValue } from './task.js';
import { setValue } from './yaml/edit.js';
import { read, valueAt } from './yaml/source.js';

export const NAME = {
  required: true,
  pattern: '[A-Za-z_][A-Za-z0-9_]*',
  oninput: (/** @type {{target: HTMLInputElement}} */ { target }) =>
    target.setCustomValidity(target.validity.patternMismatch ? NAME_RULE : ''),
};

/** @param {string} noun @param {string[]} names @param {boolean} hasSample */
function fieldRows(noun, names, hasSample) {
  const rows = h('div.rows');
  /** @param {string} name */
  const add = (name) => {
    const key = `${noun}${rows.childElementCount}`;
    /** @param {string} part @param {import('../ui/dom.js').Attributes} attributes */
    const box = (part, attributes) =>
      input(`${key}.${part}`, { 'aria-label': `${part} of the ${noun}`, ...attributes });
    const first = box('name', { ...NAME, required: false, placeholder: 'Name', value: name });
    const sample = hasSample && box('sample', { placeholder: 'Sample: 12.50, [a, b] or {a: 1}', class: 'mono' });
    rows.append(
      h(
        'div.line',
        first,
        box('type', { placeholder: 'string', list: 'types', value: name && 'any', class: 'mono' }),
        sample,
      ),
    );
    return first;
  };
  (names.length ? names : ['']).forEach(add);
  return [
    rows,
    h(
      'div',
      action(`Add ${noun}`, () => add('').focus()),
    ),
  ];
}

/** @param {Record<string, string>} values of the form @param {string[]} types that there are */
function stubText(values, types) {
  let text = setValue('', ['kind'], 'stub');
  if (values.description) text = setValue(text, ['description'], values.description);
  for (const [key, name] of Object.entries(values)) {
    const [, row, noun] = /^((input|output)\d+)\.name$/.exec(key) ?? [];
    if (!row) continue;
    const type = values[`${row}.type`]?.trim() ?? 'string';
    if (!types.includes(type.replace(/^((list of|optional) +)+/, '')))
      throw new Error(`There is no type "${type}". There are ${types.join(', ')}, and a list of or an optional one.`);
    if (valueAt(read(text), [`${noun}s`, name]) !== undefined) throw new Error(`Two ${noun}s are named ${name}.`);
    text = setValue(text, [`${noun}s`, name], type);
    if (noun === 'output') text = setValue(text, ['sample', name], typedValue(values[`${row}.sample`] ?? ''));
  }
  return text;
}

/**
 * Asks for a stub, and adds its file to the draft.
 * @param {import('./editor.js').Editor} editor @param {string[]} inputs
 * @returns {Promise<string>} its name
 */
export async function newStub(editor, name = '', inputs = []) {
  await dialog({
    title: 'New stub',
    verb: 'Add',
    wide: true,
    body: h(
      'div.stack.stub',
      h('p.muted', 'A stub stands in for a component that is not written yet. It always gives its samples.'),
      h('div.line', field('Name', input('name', { ...NAME, value: name })), field('Description', input('description'))),
      section('Inputs', fieldRows('input', inputs, false)),
      section('Outputs', fieldRows('output', [], true)),
    ),
    submit(values) {
      name = values.name;
      const taken = [...editor.components, ...editor.otherTasks, editor].map((each) => each.name.split('.')[0]);
      if (taken.includes(name)) throw new Error(`There is a component or a task named ${name} already.`);
      editor.put({ path: `components/${name}.yaml`, text: stubText(values, typeNames(editor.catalogue)), base: '' });
    },
  });
  return name;
}
