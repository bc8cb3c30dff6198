// What gestures do to a task's text, and the history of a draft.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Draft } from '../../console/web/designer/draft.js';
import { Shelf } from '../../console/web/designer/shelf.js';
import { addStep, declare, moveStep, removeName, rename, type } from '../../console/web/designer/task.js';
import './parser.mjs';

test('a renamed input is renamed where it is read, and nowhere else', () => {
  /** @param {string} name */
  const task = (name) => `inputs: {${name}: string, ab: int}
steps:
  - if: $ab > 1 AND $${name} <> '$a'  # $a
    description: $a
    then:
      - set: {x: $${name}.a, y: "Dear \${$${name}}, \${${name}} and $$a", z: a $a}
result: {a: = upper($${name})}
`;
  assert.equal(rename(task('a'), ['inputs', 'a'], 'who'), task('who'));
  assert.throws(() => rename(task('a'), ['inputs', 'a'], 'ab'), /there already/);
  assert.throws(() => rename(task('a'), ['inputs', 'a'], 'a b'), /letters/);
});

test('an input is not renamed where a step makes the old name or the new', () => {
  const text = 'inputs: {n: int, m: int}\nsteps:\n  - while: $n < $m\n    do:\n      - set: {n: $n + 1}\n';
  assert.throws(() => rename(text, ['inputs', 'n'], 'k'), /step makes "n"/);
  assert.throws(() => rename(text.replace('n: int, ', ''), ['inputs', 'm'], 'n'), /step makes "n"/);
  assert.equal(rename(text, ['inputs', 'm'], 'k'), text.replace('m: int', 'k: int').replace('$m', '$k'));
});

test('typing over a list or a mapping changes only the entries that differ', () => {
  const text = "a:\n  # first\n  b: 'x' # why\n  c:\n    - 1 # one\n    - 2\n    - 3 # three\nz: 1\n";
  const typed = (/** @type {string} */ value) => type(text, ['a'], value, {});
  assert.equal(typed("{b: 'x', c: [1, 2, 3]}"), text);
  assert.equal(typed("{b: 'x', c: [1, 5, 3]}"), text.replace('- 2', '- 5'));
  assert.equal(typed("{b: 'x', c: [1, 3]}"), text.replace('    - 2\n', ''));
  assert.equal(typed("{b: 'x', c: [0, 1, 2, 3]}"), text.replace('    - 1', '    - 0\n    - 1'));
  assert.equal(typed("{b: 'x', n: [y], c: [1, 2, 3]}"), text.replace('  c:', '  n: [y]\n  c:'));
  assert.equal(typed('{c: [1, 2, 3]}'), text.replace("  b: 'x' # why\n", ''));
  assert.equal(typed('{c: 1, b: 2}'), 'a: {c: 1, b: 2}\n  # first\nz: 1\n');
});

test('the work of a tab that was closed outlasts what another does with the same task', () => {
  /** @returns {Record<string, any> & {[Name in 'getItem' | 'setItem' | 'removeItem']: (...texts: string[]) => any}} */
  const storage = () => ({
    getItem(key) {
      return this[key] ?? null;
    },
    setItem(key, value) {
      this[key] = value;
    },
    removeItem(key) {
      delete this[key];
    },
  });
  const newTab = () => {
    Object.assign(globalThis, { sessionStorage: storage() });
    return new Shelf('app');
  };
  const files = (/** @type {string} */ text) => [{ path: 't', text, base: '', revision: '1' }];
  Object.assign(globalThis, { localStorage: storage() });
  const [first, second] = [newTab(), newTab()];
  for (const text of ['a', 'ab']) first.put('t', files(text));
  second.put('t', files('x'));
  assert.deepEqual(newTab().take('t'), files('x'));
  second.put('t', files(''));
  const third = newTab();
  assert.deepEqual(third.take('t'), files('ab'));
  third.put('t', files(''));
  assert.deepEqual(newTab().tasks, []);
});

test('an output is renamed and removed with its value', () => {
  const text = 'outputs: {a: int, b: int}\nresult: {a: 1, b: 2}\n';
  assert.equal(rename(text, ['outputs', 'a'], 'c'), 'outputs: {c: int, b: int}\nresult: {c: 1, b: 2}\n');
  assert.equal(removeName(text, ['outputs', 'a']), 'outputs: {b: int}\nresult: {b: 2}\n');
});

test('a field takes text, a list or a mapping, and goes when it is emptied', () => {
  assert.equal(type('a: 1\n', ['a'], '[x, {y: 1.50}]', {}), 'a: [x, {y: 1.50}]\n');
  assert.equal(type('a: 1\n', ['a'], '[x, ', {}), 'a: "[x, "\n');
  assert.equal(type(`a: '{"j": 1}'\n`, ['a'], '{"j": 2}', {}), `a: '{"j": 2}'\n`);
  assert.equal(type('a: 1\nb: 2\n', ['a'], '', {}), 'b: 2\n');
  assert.equal(declare('a: int # why\n', ['a'], 'default', '3'), 'a: {type: int, default: 3} # why\n');
});

test('a branch that is a single step becomes a list when it gains another', () => {
  const text = 'steps:\n  - fork:\n      - sleep: 1s\n  - call: b\n';
  const place = { list: ['steps', '0', 'fork', '0'], index: 1 };
  assert.equal(moveStep(text, ['steps', '1'], place), 'steps:\n  - fork:\n      - - sleep: 1s\n        - call: b\n');
  assert.match(
    addStep(text, { list: ['steps', '0', 'fork'], index: 1, isBranch: true }, { call: 'c' }),
    /1s\n {6}- - call: c\n/,
  );
});

test('keystrokes in one field are one step of undo, which outlasts a deployment', () => {
  const draft = new Draft([{ path: 't', text: 'a', base: 'a', revision: '1' }]);
  const group = {};
  for (const typed of ['b', 'bc']) draft.edit('t', (text) => text + typed, group);
  assert.equal(draft.task.text, 'abc');
  draft.saved(draft.task, '2');
  draft.travel(-1);
  assert.deepEqual([draft.task, draft.canUndo], [{ path: 't', text: 'a', base: 'abc', revision: '2' }, false]);
});
