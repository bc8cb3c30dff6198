// Values as YAML text, quoted only where they must be, in a form that every YAML parser reads alike.
import { yaml } from './source.js';

/** YAML in flow style, to be written as it is. */
export class Raw {
  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }
}

/** @typedef {string | Raw | any[] | {[name: string]: any}} Value */

const UNPRINTABLE = /[\p{Cc}\u2028\u2029\ufeff\ufffe\uffff]/u;
const NEVER_PLAIN = /^$|^[\s?:,[\]{}#&*!|>'"%@`]|^-(?![\w.])|^\.\.\.|^<<$|[\s:]$|:\s|\s#/;

/** @param {string} text @param {boolean} inFlow @param {string} [style] of the scalar that it replaces */
export function scalar(text, inFlow, style) {
  if (!UNPRINTABLE.test(text)) {
    if (style === 'QUOTE_SINGLE') return `'${text.replaceAll("'", "''")}'`;
    if (style !== 'QUOTE_DOUBLE' && !NEVER_PLAIN.test(text) && !(inFlow && /[,[\]{}:?]/.test(text))) return text;
  }
  return JSON.stringify(text).replace(
    new RegExp(UNPRINTABLE, 'gu'),
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A value on one line. @param {Value} value @param {boolean} inFlow @returns {string} */
export function inline(value, inFlow) {
  if (value instanceof Raw) return value.source;
  if (typeof value === 'string') return scalar(value, inFlow);
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, true)).join(', ')}]`;
  const pairs = Object.entries(value).map(([name, item]) => `${scalar(name, true)}: ${inline(item, true)}`);
  return `{${pairs.join(', ')}}`;
}

/** @param {string[]} lines @param {number} columns which may be negative */
export function indent(lines, columns) {
  if (columns >= 0) return lines.map((line) => line && ' '.repeat(columns) + line);
  return lines.map((line) => line.replace(new RegExp(`^ {0,${-columns}}`), ''));
}

/** A value's lines in block style, or null if it belongs on one. @param {Value} value @returns {string[] | null} */
function block(value) {
  if (typeof value === 'string' || value instanceof Raw || !Object.keys(value).length) return null;
  if (!Array.isArray(value)) return Object.entries(value).flatMap(([name, item]) => pairPiece(name, item).lines);
  return value.every((item) => typeof item === 'string') ? null : value.flatMap((item) => itemPiece(item).lines);
}

/**
 * An entry that is ready for either kind of collection: its lines for a block, with no indentation; and one line for a
 * flow, with the comments for which that has no room.
 * @typedef {{lines: string[], flow: string, comments: string[]}} Piece
 */

/** @param {Value} value @returns {Piece} */
export function itemPiece(value) {
  const [first, ...rest] = block(value) ?? [inline(value, false)];
  return { lines: [`- ${first}`, ...indent(rest, 2)], flow: inline(value, true), comments: [] };
}

/** @param {string} name @param {Value} value @returns {Piece} */
export function pairPiece(name, value) {
  const key = scalar(name, false);
  const below = block(value);
  const lines = below ? [`${key}:`, ...indent(below, 2)] : [`${key}: ${inline(value, false)}`];
  return { lines, flow: `${scalar(name, true)}: ${inline(value, true)}`, comments: [] };
}

/**
 * A node of `text` on one line, in flow style. Scalars keep their quotes.
 * @param {string} text @param {any} node @param {boolean} withAnchors false for a copy
 * @returns {string}
 */
export function flowOf(text, node, withAnchors) {
  /** @param {any} inner */
  const nested = (inner) => flowOf(text, inner, withAnchors);
  if (!node) return 'null';
  if (yaml.isAlias(node)) return `*${node.source}`;
  if (yaml.isPair(node)) return `${nested(node.key)}: ${nested(node.value)}`;
  const anchor = withAnchors && node.anchor ? `&${node.anchor} ` : '';
  const lead = anchor + (node.tag ? `${node.tag.replace('tag:yaml.org,2002:', '!!')} ` : '');
  if (yaml.isSeq(node)) return `${lead}[${node.items.map(nested).join(', ')}]`;
  if (yaml.isMap(node)) return `${lead}{${node.items.map(nested).join(', ')}}`;
  const source = text.slice(node.range[0], node.range[1]);
  if (node.type === 'PLAIN') return lead + (source === '<<' ? source : scalar(node.source || 'null', true));
  return lead + (/^['"].*$/.test(source) ? source : scalar(node.source, true, 'QUOTE_DOUBLE'));
}
