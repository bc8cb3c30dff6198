// Putting one entry into a collection, and taking one out, by the fewest characters. Each returns the new text.
import { indent } from './render.js';
import { beginsLine, bottom, column, lineBreak, lineEnd, lineStart, top } from './source.js';

/** @typedef {import('./source.js').Entry} Entry */
/** @typedef {import('./source.js').Level} Level */
/** @typedef {import('./render.js').Piece} Piece */

/** @param {string} text @param {number} start @param {number} end */
export const splice = (text, start, end, added = '') => text.slice(0, start) + added + text.slice(end);

/** @param {string} text @param {number} end of a line @param {string[]} lines */
function addAfter(text, end, lines) {
  return splice(text, end, end, lines.map((line) => lineBreak(text) + line).join(''));
}

/** @param {string} text @param {number} start of a line @param {string[]} lines */
export function addBefore(text, start, lines) {
  return splice(text, start, start, lines.map((line) => line + lineBreak(text)).join(''));
}

/** @param {string} text @param {number} start of a line @param {number} end of a line */
export function removeLines(text, start, end) {
  const next = text.indexOf('\n', end);
  return splice(text, start, next < 0 ? end : next + 1);
}

/** Behind another item's dash, a comment above it would seem to be that one's. @param {Piece} piece */
const hasComment = (piece) => piece.lines[0].startsWith('#');

/** @param {string} text @param {Level} level @param {number} index @param {Piece} piece @param {boolean} isRoot */
export function addToBlock(text, { all }, index, piece, isRoot) {
  const depth = column(text, all[0].start);
  const lines = indent(piece.lines, depth);
  const next = all[index];
  if (!next) return addAfter(text, bottom(text, all[all.length - 1]), lines);
  if (!beginsLine(text, next.start)) {
    const added = [...lines, ' '.repeat(depth)].join(lineBreak(text));
    if (!hasComment(piece)) return splice(text, next.start, next.start, added.slice(depth));
    return splice(text, text.slice(0, next.start).trimEnd().length, next.start, lineBreak(text) + added);
  }
  // The comments at the top are the file's, and not its first key's.
  if (index === 0) return addBefore(text, isRoot ? lineStart(text, next.start) : top(text, next), lines);
  return addBefore(text, Math.max(top(text, next), text.indexOf('\n', all[index - 1].end) + 1), lines);
}

/**
 * Begins a block as the value of an entry, in a block, that has none or an empty list.
 * @param {string} text @param {Entry} entry @param {Piece} piece
 */
export function beginBlock(text, entry, piece) {
  const depth = column(text, entry.start) + 2;
  const lines = indent(piece.lines, depth);
  const isOnOneLine = entry.end <= lineEnd(text, entry.head);
  if (!entry.key && !hasComment(piece) && entry.head === entry.start + 1 && entry.end === lineEnd(text, entry.head)) {
    return splice(text, entry.head, entry.end, lines.join(lineBreak(text)).slice(depth - 1));
  }
  const start = isOnOneLine || !entry.node ? entry.head : entry.node.range[0];
  return splice(addAfter(text, bottom(text, entry), lines), start, entry.end);
}

/** Whether nothing else but a comma and a comment is on its lines. @param {string} text @param {Entry} entry */
function standsAlone(text, entry) {
  return beginsLine(text, entry.start) && /^ *,? *(#.*)?$/.test(text.slice(entry.end, lineEnd(text, entry.end)));
}

/** @param {string} text @param {number} offset */
const commaAt = (text, offset) => /^(?:\s|#.*$)*,/my.exec(text.slice(offset))?.[0].length ?? 0;

/** @param {string} text @param {Level} level @param {number} index @param {Piece} piece */
export function addToFlow(text, { collection, all }, index, { flow }) {
  if (!all.length) return splice(text, collection.range[0] + 1, collection.range[0] + 1, flow);
  const beside = all[Math.min(index, all.length - 1)];
  const line = ' '.repeat(column(text, beside.start)) + flow;
  if (index < all.length) {
    if (standsAlone(text, beside)) return addBefore(text, lineStart(text, beside.start), [`${line},`]);
    return splice(text, beside.start, beside.start, `${flow}, `);
  }
  const comma = commaAt(text, beside.end);
  if (!standsAlone(text, beside) || beside.end + comma > lineEnd(text, beside.end)) {
    return splice(text, beside.end, beside.end, `${beside.node ? '' : ' '}, ${flow}`);
  }
  const longer = addAfter(text, lineEnd(text, beside.end), [comma ? `${line},` : line]);
  return comma ? longer : splice(longer, beside.end, beside.end, beside.node ? ',' : ' ,');
}

/** @param {string} text @param {Entry[]} all @param {Entry} entry */
export function removeFromFlow(text, all, entry) {
  const index = all.indexOf(entry);
  const comma = commaAt(text, entry.end);
  const after = entry.end + comma;
  const isAlone = standsAlone(text, entry);
  let shorter;
  if (isAlone && after <= lineEnd(text, entry.end)) {
    shorter = removeLines(text, lineStart(text, entry.start), lineEnd(text, entry.end));
  } else if (comma) {
    const spaces = /^ *(?=[^\s#])/.exec(text.slice(after, lineEnd(text, after)))?.[0].length ?? 0;
    shorter = splice(splice(text, after - 1, after + spaces), entry.start, entry.end);
  } else {
    shorter = splice(text, entry.start, entry.end);
  }
  if (comma || index === 0) return shorter;
  const isClose = /^, *$/.test(text.slice(entry.comma, entry.start));
  return splice(shorter, entry.comma, isClose ? entry.start : entry.comma + 1);
}

/**
 * @param {string} text @param {Entry[]} all @param {Entry} entry
 * @param {number} start of the first line that goes, if the entry begins a line
 */
export function removeFromBlock(text, all, entry, start) {
  const end = bottom(text, entry);
  if (beginsLine(text, entry.start)) return removeLines(text, start, end);
  if (/^\r?\n *$/.test(text.slice(end, all[1].start))) return splice(text, entry.start, all[1].start);
  return splice(text, text.slice(0, entry.start).trimEnd().length, end);
}

/**
 * Puts one line's worth in the place of the block that is an entry's value.
 * @param {string} text @param {Entry} entry @param {Entry[]} inner @param {string} source
 * @param {number} start of the first line that goes
 */
export function replaceBlock(text, entry, inner, source, start = lineStart(text, inner[0].start)) {
  const end = bottom(text, inner[inner.length - 1]);
  if (!beginsLine(text, inner[0].start)) return splice(text, inner[0].start, end, source);
  return splice(removeLines(text, start, end), entry.head, entry.head, ` ${source}`);
}
