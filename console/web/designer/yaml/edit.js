// Edits of a YAML text by path. Each takes a text and returns another, in which all that it had no need to touch stays
// byte for byte; or it throws an EditError. An edit inside an anchored value shows wherever that is used. One that goes
// through an alias or a merge first writes a copy there, so that it shows nowhere else.
import { Raw, flowOf, indent, inline, itemPiece, pairPiece, scalar } from './render.js';
import {
  EditError,
  beginsLine,
  bottom,
  column,
  entries,
  follow,
  isBlockScalar,
  isCollection,
  lineBreak,
  lineEnd,
  lineStart,
  nodeAt,
  parse,
  read,
  top,
  valueAt,
  yaml,
} from './source.js';
import {
  addBefore,
  addToBlock,
  addToFlow,
  beginBlock,
  removeFromBlock,
  removeFromFlow,
  removeLines,
  replaceBlock,
  splice,
} from './splice.js';

/** @typedef {import('./source.js').Path} Path */
/** @typedef {import('./source.js').Entry} Entry */
/** @typedef {import('./source.js').Level} Level */
/** @typedef {import('./render.js').Value} Value */
/** @typedef {import('./render.js').Piece} Piece */

/** @param {string} text */
function checked(text) {
  try {
    read(text);
    return text;
  } catch (error) {
    const isAlias = /alias/i.test(/** @type {Error} */ (error).message);
    throw new EditError(
      isAlias ? 'That would leave an alias with no anchor before it.' : 'That change can be made only in the text.',
    );
  }
}

/** @param {string} text @param {Path} path */
function find(text, path) {
  const levels = follow(text, path);
  const level = levels[path.length - 1];
  if (level?.entry) return { ...level, entry: level.entry, holder: levels[path.length - 2]?.entry };
  const isMerged = valueAt(read(text), path) !== undefined;
  throw new EditError(
    `"${path.at(-1)}" ${isMerged ? 'comes from a merge (<<): change it in the text' : 'is not there'}.`,
  );
}

/** Writes out the aliases and merges on the way to a collection. @param {string} text @param {Path} path */
function own(text, path) {
  for (let depth = 1; depth <= path.length; depth++) {
    const document = parse(text);
    const level = follow(text, path.slice(0, depth), document)[depth - 1];
    const meant = nodeAt(document, path.slice(0, depth));
    if (!level || !isCollection(meant)) break;
    const node = level.entry?.node;
    if (!node) {
      const copy = pairPiece(String(path[depth - 1]), new Raw(flowOf(text, meant, false)));
      text = add(text, path.slice(0, depth - 1), Infinity, copy);
    } else if (yaml.isAlias(node)) {
      text = splice(text, node.range[0], node.range[1], flowOf(text, meant, false));
    } else if (!node.srcToken) {
      // As in `[call: a]`, which has no room for a second key.
      text = splice(text, node.range[0], node.range[1], `{${text.slice(node.range[0], node.range[1])}}`);
    }
  }
  return text;
}

/** @param {import('./source.js').Node | null | undefined} node */
const isNothing = (node) => !node || (yaml.isScalar(node) && node.type === 'PLAIN' && /^(~|null|)$/.test(node.source));

/**
 * Adds an entry to the collection that is written at `path`, or begins one where an empty value is.
 * @param {string} text @param {Path} path @param {number} index @param {Piece} piece
 */
function add(text, path, index, piece, isItem = false) {
  const levels = follow(text, [...path, '']);
  const level = levels[path.length];
  const outer = levels[path.length - 1];
  if (level ? yaml.isSeq(level.collection) !== isItem : !isNothing(outer ? outer.entry?.node : parse(text).contents)) {
    throw new EditError(`${path.length ? `"${path.at(-1)}"` : 'The file'} must be a ${isItem ? 'list' : 'mapping'}.`);
  }
  if (!level && !outer) {
    const lines = /[^\n\ufeff]$/.test(text) ? ['', ...piece.lines] : piece.lines;
    return addBefore(text, text.length, lines);
  }
  if (level && !level.collection.flow) return addToBlock(text, level, index, piece, !path.length);
  const isBare =
    !level || (isItem && /^\[ *\]$/.test(text.slice(level.collection.range[0], level.collection.range[1])));
  if (outer?.entry && !outer.collection.flow && isBare) return beginBlock(text, outer.entry, piece);

  const longer = level
    ? addToFlow(text, level, index, piece)
    : replace(text, path, new Raw(isItem ? `[${piece.flow}]` : `{${piece.flow}}`));
  const start = lineStart(text, levels.filter((each) => !each.collection.flow).at(-1)?.entry?.start ?? 0);
  return addBefore(longer, start, indent(piece.comments, text.slice(start).search(/\S/)));
}

/** @param {string} text @param {Entry} entry @param {Value} value */
function replaceBlockScalar(text, entry, value) {
  const start = entry.node?.range[0] ?? 0;
  const [header] = /^\S+/.exec(text.slice(start)) ?? [''];
  const headerEnd = lineEnd(text, start);
  const end = Math.max(entry.end, headerEnd);
  if (typeof value !== 'string' || !/^\S.*\n(.*\n)*?(.*\S\n?)?$/.test(value) || /\n\s*\n$|(?!\n)\p{Cc}/u.test(value)) {
    return splice(splice(text, headerEnd, end), start, start + header.length, inline(value, false));
  }
  const depth = /\n( +)\S/.exec(text.slice(headerEnd, end))?.[1].length ?? column(text, entry.start) + 2;
  const body = indent(value.trimEnd().split('\n'), depth).map((line) => lineBreak(text) + line);
  return splice(
    splice(text, headerEnd, end, body.join('')),
    start,
    start + header.length,
    /\n$/.test(value) ? '|' : '|-',
  );
}

/** @param {string} text @param {Path} path @param {Value} value */
function replace(text, path, value) {
  const { collection, entry } = find(text, path);
  const { node } = entry;
  const inFlow = Boolean(collection.flow);
  const style = yaml.isScalar(node) && node.source ? node.type : undefined;
  const source = typeof value === 'string' ? scalar(value, inFlow, style) : inline(value, inFlow);
  if (!node) return splice(text, entry.head, entry.head, `${entry.head === entry.key?.range[1] ? ':' : ''} ${source}`);
  if (isBlockScalar(node)) return replaceBlockScalar(text, entry, value);
  if (isCollection(node) && !node.flow) return replaceBlock(text, entry, entries(text, node), source);
  return splice(text, node.range[0], entry.end, source);
}

/**
 * The keys that a mapping at some path may have, in the order in which they are best written.
 * @typedef {(path: Path) => string[]} Order
 */

/**
 * Sets a value, and makes the mappings on the way to it.
 * @param {string} text @param {Path} path @param {Value} value @param {Order} [order]
 */
export function setValue(text, path, value, order = () => []) {
  if (valueAt(read(text), path) === value) return text;
  text = own(text, path.slice(0, -1));
  const levels = follow(text, path);
  const depth = levels.filter((level) => level.entry).length;
  if (depth === path.length) return checked(replace(text, path, value));

  const name = String(path[depth]);
  const nested = path.slice(depth + 1).reduceRight((inner, key) => ({ [key]: inner }), value);
  const keys = order(path.slice(0, depth));
  const later = keys.includes(name) ? keys.slice(keys.indexOf(name) + 1) : [];
  const index = levels[depth]?.all.findIndex((entry) => later.includes(String(entry.name))) ?? -1;
  return checked(add(text, path.slice(0, depth), index < 0 ? Infinity : index, pairPiece(name, nested)));
}

/** @param {string} text @param {Path} path @param {boolean} withComments whether those above it go too */
function remove(text, path, withComments) {
  const { collection, all, entry, holder } = find(text, path);
  if (collection.flow) return removeFromFlow(text, all, entry);
  const start = withComments ? firstLine(text, all, entry) : lineStart(text, entry.start);
  if (all.length > 1) return removeFromBlock(text, all, entry, start);
  if (!holder) return removeLines(text, start, bottom(text, entry));
  return replaceBlock(text, holder, all, yaml.isSeq(collection) ? '[]' : '{}', start);
}

/** Removes a key or an item, if it is there. The comments above it stay. @param {string} text @param {Path} path */
export function removeValue(text, path) {
  if (valueAt(read(text), path) === undefined) return text;
  return checked(remove(own(text, path.slice(0, -1)), path, false));
}

/** @param {string} text @param {Path} path @param {string} name */
export function renameKey(text, path, name) {
  if (path.at(-1) === name) return text;
  if (valueAt(read(text), [...path.slice(0, -1), name]) !== undefined)
    throw new EditError(`"${name}" is there already.`);
  text = own(text, path.slice(0, -1));
  const { collection, entry } = find(text, path);
  const [start, end] = entry.key?.range ?? [0, 0];
  return checked(splice(text, start, end, scalar(name, Boolean(collection.flow))));
}

/** @param {string} text @param {Path} list @param {Order} [order] */
function withList(text, list, order) {
  return valueAt(read(text), list) === undefined ? setValue(text, list, [], order) : own(text, list);
}

/**
 * Inserts an item into a list, which need not exist yet.
 * @param {string} text @param {Path} list @param {number} index @param {Value} value @param {Order} [order]
 */
export function insertItem(text, list, index, value, order) {
  return checked(add(withList(text, list, order), list, index, itemPiece(value), true));
}

/** Where an entry begins with its comments. @param {string} text @param {Entry[]} all @param {Entry} entry */
function firstLine(text, all, entry) {
  const before = all[all.indexOf(entry) - 1];
  return Math.max(top(text, entry), before ? text.indexOf('\n', before.end) + 1 : 0);
}

/** @param {string} source */
function commentsIn(source) {
  return [...new yaml.Lexer().lex(source)].filter(
    (token, index, all) => token.startsWith('#') && all[index - 1] !== yaml.CST.SCALAR,
  );
}

/** An item as it is written, with its comments. @param {string} text @param {Path} path @returns {Piece} */
function pieceAt(text, path) {
  const { collection, all, entry } = find(text, path);
  const flow = flowOf(text, entry.node, true);
  if (collection.flow) {
    const source = text.slice(entry.start, entry.end);
    const rest = text.slice(entry.end, lineEnd(text, entry.end));
    const comments = commentsIn(source + (beginsLine(text, entry.start) && /^ *,? *#/.test(rest) ? rest : ''));
    const line = source.includes('\n') ? flow : source;
    return { lines: [...comments, `- ${line}`], flow: line, comments };
  }
  const depth = column(text, entry.start);
  const end = bottom(text, entry);
  const source = beginsLine(text, entry.start)
    ? text.slice(firstLine(text, all, entry), end)
    : ' '.repeat(depth) + text.slice(entry.start, end);
  return { lines: indent(source.split(/\r?\n/), -depth), flow, comments: commentsIn(source) };
}

/** @param {Path} path @param {Path} prefix */
export const isWithin = (path, prefix) => prefix.every((name, depth) => String(path[depth]) === String(name));

/** What a path becomes when the item at `removed` goes. @param {Path} path @param {Path} removed @returns {Path} */
export function without(path, removed) {
  const depth = removed.length - 1;
  const isLater = isWithin(path, removed.slice(0, depth)) && Number(path[depth]) > Number(removed[depth]);
  return path.map((name, each) => (isLater && each === depth ? Number(name) - 1 : name));
}

/**
 * Moves an item, with its comments, to what is now place `index` of a list.
 * @param {string} text @param {Path} from @param {Path} list @param {number} index @param {Order} [order]
 */
export function moveItem(text, from, list, index, order) {
  if (isWithin(list, from)) throw new EditError('A step cannot go inside itself.');
  const to = without([...list, index], from);
  if (to.length === from.length && isWithin(to, from)) return text;
  text = withList(own(text, from.slice(0, -1)), list, order);
  return checked(add(remove(text, from, true), to.slice(0, -1), Number(to.at(-1)), pieceAt(text, from), true));
}
