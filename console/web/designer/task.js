/* What the designer's gestures mean for the text of a task. Each function takes the text and returns the next. */
import { KINDS, kindOf, order } from './steps.js';
import { insertItem, isWithin, moveItem, removeValue, renameKey, setValue, without } from './yaml/edit.js';
import { Raw, flowOf } from './yaml/render.js';
import { reviseValue } from './yaml/revise.js';
import { EditError, isCollection, nodeAt, parse, read, valueAt } from './yaml/source.js';

/** @typedef {import('./yaml/source.js').Path} Path */
/** @typedef {import('./yaml/render.js').Value} Value */
/** @typedef {{list: Path, index: number, isBranch?: boolean}} Place where a step can go, or a new branch of a fork */

export const NAME_RULE = 'A name has letters, digits and _, and no digit first.';

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isMapping = (value) => Boolean(value) && typeof value === 'object' && !Array.isArray(value);

/** @param {unknown} value */
export const keysOf = (value) => (isMapping(value) ? Object.keys(value) : []);

/** @param {string} name @param {string[]} taken */
export function unusedName(name, taken) {
  let number = 1;
  while (taken.includes(number > 1 ? name + number : name)) number++;
  return number > 1 ? name + number : name;
}

/** @param {string} text @param {Path} path @param {Value} value */
export const put = (text, path, value) => setValue(text, path, value, order);

/**
 * A value as a field shows it: text as it is, and a list or a mapping in flow style.
 * @param {string} text
 * @param {Path} path
 */
export function shownAt(text, path, document = parse(text)) {
  const node = nodeAt(document, path);
  return isCollection(node) ? flowOf(text, node, false) : String(/** @type {any} */ (node)?.source ?? '');
}

/** What was typed into a field: a list or a mapping if it reads as one. @param {string} typed @returns {Value} */
export function typedValue(typed) {
  if (!/^[[{]/.test(typed)) return typed;
  try {
    return new Raw(flowOf(typed, parse(typed).contents, true));
  } catch {
    return typed;
  }
}

/**
 * Sets a value from a field. Emptying it removes the key, unless that must stay.
 * @param {string} text @param {Path} path @param {string} typed @param {{isText?: boolean, stays?: boolean}} field
 */
export function type(text, path, typed, { isText, stays }) {
  if (!typed && !stays) return removeValue(text, path);
  const old = valueAt(read(text), path);
  const wasText = typeof old === 'string' && typedValue(old) instanceof Raw;
  return reviseValue(text, path, isText || wasText ? typed : typedValue(typed), order);
}

/** A branch of a fork may be written as a single step. @param {string} text @param {Path} list */
function spellOut(text, list) {
  if (list.at(-2) !== 'fork' || !isMapping(valueAt(read(text), list))) return text;
  const [fork, index] = [list.slice(0, -1), Number(list.at(-1))];
  return moveItem(insertItem(text, fork, index, []), [...fork, index + 1], list, 0);
}

/** @param {Place} place @returns {Path} */
export const pathAt = ({ list, index, isBranch }) => (isBranch ? [...list, index, 0] : [...list, index]);

/** @param {string} text @param {Place} place @param {Value} step */
export function addStep(text, { list, index, isBranch }, step) {
  return insertItem(spellOut(text, list), list, index, isBranch ? [step] : step, order);
}

/** Where a step will be once it is moved. @param {Path} from @param {Place} place */
export const pathAfterMove = (from, place) => without(pathAt(place), from);

/** @param {string} text @param {Path} from @param {Place} place */
export function moveStep(text, from, { list, index, isBranch }) {
  if (isBranch) return moveItem(insertItem(text, list, index, []), from, [...list, index], 0);
  const isOwnBranch = list.length === from.length && isWithin(list, from);
  if (isOwnBranch) return text;
  const longer = spellOut(text, list);
  return moveItem(
    longer,
    longer !== text && isWithin(from, list) ? [...list, 0, ...from.slice(list.length)] : from,
    list,
    index,
    order,
  );
}

/** Puts a step inside a new `try`, which takes its place. @param {string} text @param {Path} path */
export function guardStep(text, path) {
  const [list, index] = [path.slice(0, -1), Number(path.at(-1))];
  return moveItem(insertItem(text, list, index + 1, KINDS.try.blank), path, [...list, index + 1, 'try'], 0);
}

/**
 * Sets one part of the declaration of an input or an output, which may be just its type.
 * @param {string} text @param {Path} path @param {string} part @param {string} typed
 */
export function declare(text, path, part, typed) {
  const declared = valueAt(read(text), path);
  const field = { isText: part !== 'default', stays: part === 'type' };
  if (isMapping(declared)) return type(text, [...path, part], typed, field);
  if (part === 'type') return put(text, path, typed);
  return typed ? type(put(text, path, { type: declared ?? '' }), [...path, part], typed, field) : text;
}

/**
 * The paths of all values that may hold expressions.
 * @param {any} value @param {Path} path
 * @returns {Path[]}
 */
function formulasIn(value, path) {
  if (typeof value === 'string') return [path];
  const names = Object.keys(value ?? {}).filter((name) => name !== 'description' || !kindOf(value));
  return names.flatMap((name) => formulasIn(value[name], [...path, name]));
}

const LANES = ['then', 'else', 'do', 'fork', 'try', 'catch', 'finally'];

/** The names that steps give to values. @param {any} steps @returns {unknown[]} */
function namesMadeBy(steps) {
  if (Array.isArray(steps)) return steps.flatMap(namesMadeBy);
  if (!isMapping(steps)) return [];
  const result = steps.as ?? (typeof steps.call === 'string' && steps.call.split('.').at(-1));
  return [result, steps.for_each, ...keysOf(steps.set), ...LANES.flatMap((lane) => namesMadeBy(steps[lane]))];
}

/** Renames an input where it is read, too. @param {string} text @param {string} old @param {string} name */
function renameInput(text, old, name) {
  text = renameKey(text, ['inputs', old], name);
  if (!/^\w+$/.test(old)) return text;
  // Quoted text within an expression, and `$$`, are matched only to be passed over.
  const inExpression = new RegExp(`'[^']*'|(\\$|^\\$\\{ *)${old}\\b`, 'g');
  /** @param {string} code */
  const rename = (code) => code.replace(inExpression, (found, mark) => (mark ? mark + name : found));
  let model = read(text);
  const shared = namesMadeBy(model.steps).find((made) => made === old || made === name);
  for (const path of ['key', 'steps', 'result'].flatMap((key) => formulasIn(model[key], [key]))) {
    const value = String(valueAt(model, path));
    const isBare =
      ['if', 'while', 'in', 'where'].includes(String(path.at(-1))) &&
      !['with', 'set', 'result'].includes(String(path.at(-2)));
    const renamed = isBare || /^(=|\$[^${])/.test(value) ? rename(value) : value.replace(/\$\$|\$\{[^}]*\}/g, rename);
    if (renamed === value) continue;
    if (shared) throw new EditError(`A step makes "${shared}" too, so its uses are unclear. Rename it in the text.`);
    text = put(text, path, renamed);
    model = read(text);
  }
  return text;
}

/** @param {string} text @param {Path} path @param {string} name */
export function rename(text, path, name) {
  if (!/^[A-Za-z_]\w*$/.test(name)) throw new EditError(NAME_RULE);
  if (path[0] === 'inputs') return renameInput(text, String(path[1]), name);
  const hasValue = path[0] === 'outputs' && valueAt(read(text), ['result', path[1]]) !== undefined;
  return renameKey(hasValue ? renameKey(text, ['result', path[1]], name) : text, path, name);
}

/** An output goes with its value. @param {string} text @param {Path} path */
export function removeName(text, path) {
  return removeValue(path[0] === 'outputs' ? removeValue(text, ['result', path[1]]) : text, path);
}

/** @param {string} text @param {Path} mapping @param {string} wish */
export const freeName = (text, mapping, wish) => unusedName(wish, keysOf(valueAt(read(text), mapping)));

/**
 * Adds an input of the task, and wires it.
 * @param {string} text
 * @param {{name: string, type?: string}} like
 * @param {Path} to
 */
export function addInputFor(text, like, to) {
  const name = freeName(text, ['inputs'], like.name);
  return put(put(text, ['inputs', name], like.type ?? 'any'), to, `$${name}`);
}

/**
 * Adds an output of the task, and wires it.
 * @param {string} text
 * @param {{name: string, type?: string, value?: string}} like
 */
export function addOutputFor(text, like) {
  const name = freeName(text, ['outputs'], like.name);
  return put(put(text, ['outputs', name], like.type ?? 'any'), ['result', name], like.value ?? '');
}
