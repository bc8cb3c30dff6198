// Properties of the designer's edits: each means what it says, and touches nothing else.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  insertItem,
  isWithin,
  moveItem,
  removeValue,
  renameKey,
  setValue,
} from '../../console/web/designer/yaml/edit.js';
import { EditError, parse, read, valueAt, yaml } from '../../console/web/designer/yaml/source.js';
import './parser.mjs';
import { AWKWARD, chance, sample } from './samples.mjs';

/** @typedef {import('./samples.mjs').Chance} Chance */
/** @typedef {(string | number)[]} Path */
/**
 * An edit, which has also been made to the model. `gone` is the value that it may drop, with its comments; `touched`
 * are
 * the entries whose lines it may change; `grown` is the collection that it adds to.
 * @typedef {{apply: (text: string) => string, gone?: Path, touched?: Path, grown?: Path}} Edit
 */

const SEEDS = Number(process.env.SEEDS ?? 40);

/** @param {any} value @param {Path} path @returns {Path[]} */
function pathsIn(value, path = []) {
  const names = Array.isArray(value) ? [...value.keys()] : value && typeof value === 'object' ? Object.keys(value) : [];
  return [path, ...names.flatMap((name) => pathsIn(value[name], [...path, name]))];
}

/** @param {any} model @param {Path} path */
const parentOf = (model, path) => valueAt(model, path.slice(0, -1));
/** @param {Path} path */
const last = (path) => path[path.length - 1];
/** @param {any} model */
const listsIn = (model) => pathsIn(model).filter((path) => Array.isArray(valueAt(model, path)));
/** @param {Chance} random */
const fresh = ({ pick }) => pick([pick(AWKWARD), pick(AWKWARD), [], { call: pick(AWKWARD), do: [{ in: ['a', 'b'] }] }]);

/** @type {Record<string, (model: any, random: Chance) => Edit | undefined>} */
const EDITS = {
  'setting a value'(model, random) {
    const [path, value] = [random.pick(pathsIn(model).slice(1)), fresh(random)];
    parentOf(model, path)[last(path)] = value;
    return { apply: (text) => setValue(text, path, value), gone: path, touched: path };
  },
  'adding a key'(model, random) {
    const path = random.pick(pathsIn(model).filter((each) => valueAt(model, each)?.constructor === Object));
    const [name, value, keys] = [
      random.pick(AWKWARD.filter((text) => text !== '<<')),
      fresh(random),
      valueAt(model, path),
    ];
    const order = [name, random.pick([...Object.keys(keys), 'none'])];
    keys[name] = { inner: value };
    return { apply: (text) => setValue(text, [...path, name, 'inner'], value, () => order), grown: path };
  },
  'renaming a key'(model, random) {
    const path = random.pick(pathsIn(model).filter((each) => typeof last(each) === 'string'));
    const parent = parentOf(model, path);
    parent['a, b'] = parent[last(path)];
    delete parent[last(path)];
    return { apply: (text) => renameKey(text, path, 'a, b'), touched: path };
  },
  removing(model, random) {
    const path = random.pick(pathsIn(model).slice(1));
    if (typeof last(path) === 'number') parentOf(model, path).splice(last(path), 1);
    else delete parentOf(model, path)[last(path)];
    return { apply: (text) => removeValue(text, path), gone: path, touched: path };
  },
  inserting(model, random) {
    const list = random.pick(listsIn(model));
    if (!list) return undefined;
    const [index, value] = [random.below(valueAt(model, list).length + 1), fresh(random)];
    valueAt(model, list).splice(index, 0, value);
    return { apply: (text) => insertItem(text, list, index, value), grown: list };
  },
  moving(model, random) {
    const from = random.pick(pathsIn(model).filter((path) => typeof last(path) === 'number'));
    if (!from) return undefined;
    const list = random.pick(listsIn(model).filter((path) => !isWithin(path, from)));
    const [source, target] = [parentOf(model, from), valueAt(model, list)];
    const [index, hole] = [random.below(target.length + 1), Symbol()];
    target.splice(index, 0, ...source.splice(last(from), 1, hole));
    source.splice(source.indexOf(hole), 1);
    return { apply: (text) => moveItem(text, from, list, index), touched: from, grown: list };
  },
};

/** An empty value and `null` mean the same. @param {any} value */
const plain = (value) => JSON.parse(JSON.stringify(value), (_, each) => (each === null || each === 'null' ? '' : each));

/**
 * The numbers of the lines that an entry is on, by the parser's own ranges.
 * @param {string} text @param {Path} path
 */
function linesOf(text, path, { onlyFirst = false, withComments = false } = {}) {
  const document = parse(text);
  /** @type {any} */
  const parent = document.getIn(path.slice(0, -1), true);
  /** @type {any} */
  const node = document.getIn(path, true);
  const key = yaml.isMap(parent) && parent.items.find((/** @type {any} */ pair) => pair.key.source === last(path))?.key;
  const dash = path.length && !key && !parent.flow && parent.srcToken.items[last(path)].start.find(isDash);
  const lineAt = (/** @type {number} */ offset) => text.slice(0, offset).split('\n').length - 1;
  let first = lineAt(/** @type {any} */ (key)?.range?.[0] ?? dash?.offset ?? node.range[0]);
  const end = onlyFirst ? first : lineAt(text.slice(0, node.range[1]).trimEnd().length);
  while (withComments && /^\ufeff? *#/.test(text.split('\n')[first - 1] ?? '')) first--;
  return Array.from({ length: Math.max(end - first, 0) + 1 }, (_, index) => first + index);
}

/** @param {{type: string}} token */
const isDash = (token) => token.type === 'seq-item-ind';

/** The lines of a collection that a change of its entries may touch. @param {string} text @param {Path} path */
function frameOf(text, path) {
  /** @type {any} */
  const node = parse(text).getIn(path, true);
  if (node.flow) return linesOf(text, path);
  return path.length ? linesOf(text, path, { onlyFirst: true }) : [];
}

/** @param {string} line */
const undashed = (line) => line.replace(/^[ -]*- /, (dashes) => ' '.repeat(dashes.length));

/** @param {string} before @param {string} after @param {Edit} edit */
function assertUntouched(before, after, { gone, touched, grown }) {
  const lines = before.replace('\ufeff', '').split(/\r?\n/);
  const free = new Set([
    ...(touched
      ? [...linesOf(before, touched, { withComments: Boolean(grown) }), ...frameOf(before, touched.slice(0, -1))]
      : []),
    ...(grown ? frameOf(before, grown) : []),
  ]);
  const rest = after.replace('\ufeff', '').split(/\r?\n/);
  let next = 0;
  for (const line of lines.filter((_, number) => !free.has(number))) {
    // When the entry behind a dash goes, the next one moves up to it.
    next =
      rest.findIndex((each, at) => at >= next && (each === line || (touched && undashed(each) === undashed(line)))) + 1;
    assert.ok(next, `lost the line "${line}"`);
  }
  const dropped = new Set(gone ? linesOf(before, gone) : []);
  for (const note of lines.flatMap((line, number) => (dropped.has(number) ? [] : (line.match(/# note.*/) ?? [])))) {
    assert.equal(after.split(note).length, 2, `"${note}" must be there once`);
  }
  assert.equal(after.startsWith('\ufeff'), before.startsWith('\ufeff'));
  assert.doesNotMatch(after, before.includes('\r') ? /[^\r]\n|\r[^\n]/ : /\r/);
}

/**
 * Whether a path leads into an anchored value, where an edit shows elsewhere too.
 * @param {string} text
 * @param {Path} path
 */
function isShared(text, path) {
  const document = parse(text);
  return path.some((_, depth) => /** @type {any} */ (document.getIn(path.slice(0, depth + 1), true))?.anchor);
}

for (const [name, make] of Object.entries(EDITS)) {
  for (const withAnchors of [false, true]) {
    test(withAnchors ? `${name}, among anchors, changes no other use` : `${name} touches only its own lines`, () => {
      let made = 0;
      for (let seed = 0; seed < SEEDS; seed++) {
        const random = chance(seed);
        const before = sample(random, withAnchors);
        const model = plain(read(before));
        const edit = make(model, random);
        if (!edit || [edit.touched, edit.grown].some((path) => path && isShared(before, path))) continue;
        let after = '';
        try {
          after = edit.apply(before);
          assert.deepEqual(plain(read(after)), model);
          if (!withAnchors) assertUntouched(before, after, edit);
          made++;
        } catch (error) {
          if (withAnchors && error instanceof EditError && /anchor|merge/.test(error.message)) continue;
          assert.fail(`seed ${seed}, ${JSON.stringify(edit)}: ${error}\n${before}\n=====\n${after}`);
        }
      }
      assert.ok(made > SEEDS / 3, `only ${made} edits were made`);
    });
  }
}

test('small edits are exactly these', () => {
  const cases = [
    [setValue("a: 'x'  # why\n", ['a'], 'y'), "a: 'y'  # why\n"],
    [setValue('with: {a: 1}\n', ['with', 'b'], '$b[0]'), 'with: {a: 1, b: "$b[0]"}\n'],
    [setValue('', ['inputs', 'a'], 'string'), 'inputs:\n  a: string\n'],
    [setValue('a: |  # why\n    x\nb: 1\n', ['a'], 'x\ny\n'), 'a: |  # why\n    x\n    y\nb: 1\n'],
    [setValue('a: &x {b: 1}\nc: *x\n', ['a', 'b'], '2'), 'a: &x {b: 2}\nc: *x\n'],
    [setValue('a: &x {b: 1}\nc: *x\n', ['c', 'b'], '2'), 'a: &x {b: 1}\nc: {b: 2}\n'],
    [removeValue('a: [1, 2, 3]\n', ['a', 1]), 'a: [1, 3]\n'],
    [removeValue('a: [1, 2, 3]\n', ['a', 2]), 'a: [1, 2]\n'],
    [removeValue('a: |\n  x\nb: 1', ['b']), 'a: |\n  x\n'],
    [removeValue('do: # why\n  - a\n', ['do', 0]), 'do: [] # why\n'],
    [insertItem('do: [] # why\n', ['do'], 0, { call: 'a' }), 'do: # why\n  - call: a\n'],
    [insertItem('fork:\n  - []\n', ['fork', 0], 0, { call: 'a' }), 'fork:\n  - - call: a\n'],
    [moveItem('a:\n  # why\n  - x # so\n  - y\n', ['a', 0], ['a'], 2), 'a:\n  - y\n  # why\n  - x # so\n'],
  ];
  for (const [made, wanted] of cases) assert.equal(made, wanted);
});

test('an edit that would break the text is refused', () => {
  assert.throws(() => removeValue('a: &x 1\nb: *x\n', ['a']), /alias with no anchor/);
  assert.throws(() => removeValue('a: &x {k: 1}\nb: {<<: *x}\n', ['b', 'k']), /comes from a merge/);
  assert.throws(() => moveItem('a: [{do: []}]\n', ['a', 0], ['a', 0, 'do'], 0), /inside itself/);
  assert.throws(() => insertItem('steps: 12\n', ['steps'], 0, 'a'), /"steps" must be a list/);
  assert.throws(() => setValue('a: [\n', ['b'], 'c'), /not valid YAML/);
});
