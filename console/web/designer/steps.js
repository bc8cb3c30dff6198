/* The kinds of step: what the palette says of each, how a new one is written, and the settings that its panel has. */

/**
 * A key of a step, with a dot before each inner key. The first of a kind's settings is the one that it cannot lack.
 * @typedef {{key: string, label: string, hint?: string, isWirable?: boolean, isText?: boolean}} Setting
 */
/**
 * @typedef {object} Kind
 * @property {string} description
 * @property {import('./yaml/render.js').Value} blank
 * @property {Setting[]} settings
 * @property {string} [names] the key of a mapping whose names the author chooses
 * @property {string[]} [lanes] lists of steps that it may have or not
 */

const AS = { key: 'as', label: 'Name of the result' };
const SPACE = { key: 'space', label: 'Space', hint: 'default' };

/** @param {string} key */
const condition = (key) => ({ key, label: 'Condition', hint: '$total > 100', isWirable: true });

/** @param {string} key @param {string} description @returns {Kind} */
const search = (key, description) => ({
  description,
  blank: { [key]: ['name', { wildcard: 'any' }] },
  settings: [
    { key, label: 'Template', hint: '[order, {wildcard: long}]' },
    { key: 'where', label: 'Where', hint: '$tuple[1] > 10' },
    { key: 'within', label: 'Give up after', hint: 'never' },
    SPACE,
    AS,
  ],
});

/** @type {Record<string, Kind>} */
export const KINDS = {
  if: {
    description: 'Branches on a condition.',
    blank: { if: '', then: [] },
    settings: [condition('if')],
    lanes: ['else'],
  },
  for_each: {
    description: 'Runs steps for each item of a list, in turn or in parallel.',
    blank: { for_each: 'item', in: '', do: [] },
    settings: [
      { key: 'for_each', label: 'Name of the item' },
      { key: 'in', label: 'List', hint: '$order.lines', isWirable: true },
      { key: 'parallel', label: 'Turns at once', hint: '1' },
      { key: 'collect', label: 'Collect from each turn', isWirable: true },
      AS,
    ],
  },
  while: {
    description: 'Repeats steps while a condition holds.',
    blank: { while: '', do: [] },
    settings: [condition('while')],
  },
  fork: { description: 'Runs branches side by side, and joins them.', blank: { fork: [[], []] }, settings: [] },
  try: {
    description: 'Gives steps an error path. The steps under catch can read $error.',
    blank: { try: [], catch: [] },
    settings: [],
    lanes: ['catch', 'finally'],
  },
  fail: {
    description: 'Fails with a code and a reason, which end the job unless they are caught.',
    blank: { fail: { reason: '' } },
    settings: [
      { key: 'fail.reason', label: 'Reason', hint: 'No such customer: ${$name}', isText: true },
      { key: 'fail.code', label: 'Code', hint: 'TaskFailed' },
      { key: 'fail.detail', label: 'Detail', isWirable: true },
    ],
  },
  set: { description: 'Gives names to values.', blank: { set: { value: '' } }, settings: [], names: 'set' },
  sleep: {
    description: 'Waits for a while, or until a time.',
    blank: { sleep: '1s' },
    settings: [{ key: 'sleep', label: 'For, or until', hint: '2s', isWirable: true }],
  },
  publish: {
    description: 'Publishes an event.',
    blank: { publish: '' },
    settings: [{ key: 'publish', label: 'Topic', hint: 'orders/new' }],
    names: 'with',
  },
  wait: {
    description: 'Waits for an event.',
    blank: { wait: { topic: '' } },
    settings: [
      { key: 'wait.topic', label: 'Topic', hint: 'orders/*' },
      { key: 'wait.where', label: 'Where', hint: '$event.body.id = $id' },
      { key: 'wait.timeout', label: 'Fail after', hint: 'never' },
      AS,
    ],
  },
  write: {
    description: 'Writes a tuple into a space.',
    blank: { write: ['name', 'value'] },
    settings: [{ key: 'write', label: 'Fields', hint: '[order, $id]' }, SPACE],
  },
  read: search('read', 'Waits for a tuple, and leaves it in its space.'),
  take: search('take', 'Waits for a tuple, and takes it out of its space.'),
};

/** @type {Setting[]} */
export const CALL_SETTINGS = [AS, { key: 'retries', label: 'Retries', hint: '0' }];

/** @param {any} step */
export const kindOf = (step) => Object.keys(step ?? {}).find((key) => key === 'call' || Object.hasOwn(KINDS, key));

const TASK_KEYS = ['description', 'inputs', 'outputs', 'timeout', 'steps', 'result'];
const STEP_KEYS = ['description', 'in', 'parallel', 'with', 'then', 'else', 'do', 'catch', 'finally', 'collect', 'as'];

/** @type {import('./yaml/edit.js').Order} */
export function order(path) {
  if (!path.length) return TASK_KEYS;
  if (path.at(-1) === 'fail') return ['code', 'reason', 'detail'];
  return /^\d+$/.test(String(path.at(-1))) ? STEP_KEYS : [];
}
