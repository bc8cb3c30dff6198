// Turns a list or a mapping into another by changing only the entries that differ, so that the rest keeps its style and
// its comments.
import { insertItem, removeValue, setValue } from './edit.js';
import { Raw, flowOf, inline } from './render.js';
import { EditError, nodeAt, parse, read, yaml } from './source.js';

/** @typedef {import('./source.js').Path} Path */

/** @param {string} source @param {any} collection @returns {[string, string][]} each key, with its value's text */
function entriesOf(source, collection) {
  return collection.items.map((/** @type {any} */ item) =>
    yaml.isMap(collection) ? [item.key?.source, flowOf(source, item.value, false)] : ['', flowOf(source, item, false)],
  );
}

/** @param {string} text @param {Path} path @param {string[]} old @param {string[]} wanted */
function reviseList(text, path, old, wanted) {
  let shared = 0;
  while (shared < Math.min(old.length, wanted.length) && old.at(-1 - shared) === wanted.at(-1 - shared)) shared++;
  const [had, has] = [old.length - shared, wanted.length - shared];
  for (let index = 0; index < has; index++) {
    if (index >= had) text = insertItem(text, path, index, new Raw(wanted[index]));
    else if (old[index] !== wanted[index]) text = revise(text, [...path, index], wanted[index]);
  }
  for (let index = had - 1; index >= has; index--) text = removeValue(text, [...path, index]);
  return text;
}

/** @param {string} text @param {Path} path @param {Map<string, string>} old @param {Map<string, string>} wanted */
function reviseMapping(text, path, old, wanted) {
  for (const [key, source] of wanted) {
    if (!old.has(key)) text = setValue(text, [...path, key], new Raw(source), () => [...wanted.keys()]);
    else if (old.get(key) !== source) text = revise(text, [...path, key], source);
  }
  for (const key of old.keys()) if (!wanted.has(key)) text = removeValue(text, [...path, key]);
  return text;
}

/** @param {string} text @param {Path} path @param {string} source in flow style @returns {string} */
function revise(text, path, source) {
  const nodes = [nodeAt(parse(text), path), parse(source).contents];
  if (!nodes.every(yaml.isSeq) && !nodes.every(yaml.isMap)) return setValue(text, path, new Raw(source));
  const [old, wanted] = [entriesOf(text, nodes[0]), entriesOf(source, nodes[1])];
  if (yaml.isMap(nodes[0])) return reviseMapping(text, path, new Map(old), new Map(wanted));
  const [had, has] = [old, wanted].map((entries) => entries.map(([, value]) => value));
  return reviseList(text, path, had, has);
}

/**
 * As setValue. The value is replaced whole only where its parts cannot be, as when its keys change their order.
 * @param {string} text @param {Path} path @param {import('./render.js').Value} value
 * @param {import('./edit.js').Order} [order]
 */
export function reviseValue(text, path, value, order) {
  const whole = setValue(text, path, value, order);
  if (typeof value === 'string' || !yaml.isCollection(nodeAt(parse(text), path))) return whole;
  try {
    const revised = revise(text, path, inline(value, true));
    return JSON.stringify(read(revised)) === JSON.stringify(read(whole)) ? revised : whole;
  } catch (error) {
    if (error instanceof EditError) return whole;
    throw error;
  }
}
