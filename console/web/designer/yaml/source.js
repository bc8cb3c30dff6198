// Where things are in a YAML text. Nothing here changes it. All scalars are read as text, so `1.50` and `007` stay.

/** @typedef {import('yaml').ParsedNode} Node */
/** @typedef {import('yaml').YAMLMap.Parsed | import('yaml').YAMLSeq.Parsed} Collection */
/** @typedef {import('yaml').CST.SourceToken} Token */
/** @typedef {(string | number)[]} Path */
/**
 * An item of a list, or a key with its value.
 * @typedef {object} Entry
 * @property {string | number} name its key or index
 * @property {Node | null} key
 * @property {Node | null} node its value, or null if none is written
 * @property {number} start of its dash or key
 * @property {number} head the end of what leads its value: a dash or colon, an anchor, a tag
 * @property {number} end of its value, before any comment
 * @property {number} comma the place of the comma before it, or -1
 */

/** An edit that cannot be made. Its message is for the user. */
export class EditError extends Error {}

/** @type {typeof import('yaml')} */
export let yaml;

/** Hands in the parser, which a page and a test find in different places. @param {typeof import('yaml')} library */
export function useParser(library) {
  yaml = library;
}

/** @param {string} text */
export function parse(text) {
  const document = yaml.parseDocument(text, { schema: 'failsafe', merge: true, keepSourceTokens: true });
  if (document.errors.length) {
    throw new EditError(`The text is not valid YAML: ${document.errors[0].message.split('\n')[0].replace(/:$/, '')}.`);
  }
  return document;
}

/** The text's value, with its aliases and merges resolved. @param {string} text @returns {any} */
export function read(text) {
  const document = parse(text);
  try {
    return document.toJS({ maxAliasCount: 10000 });
  } catch (error) {
    throw new EditError(`${/** @type {Error} */ (error).message}.`);
  }
}

/** @param {any} value @param {Path} path @returns {any} */
export function valueAt(value, path) {
  return path.reduce(
    (outer, name) => (outer && typeof outer === 'object' && Object.hasOwn(outer, name) ? outer[name] : undefined),
    value,
  );
}

/** @param {string} text @param {number} offset */
export function lineStart(text, offset) {
  const start = offset ? text.lastIndexOf('\n', offset - 1) + 1 : 0;
  return start === 0 && text.startsWith('\ufeff') ? 1 : start;
}

/** The end of that line, before its line break. @param {string} text @param {number} offset */
export function lineEnd(text, offset) {
  const end = text.indexOf('\n', offset);
  return end < 0 ? text.length : end - Number(text[end - 1] === '\r');
}

/** @param {string} text @param {number} offset */
export const column = (text, offset) => offset - lineStart(text, offset);

/** @param {string} text @param {number} offset */
export const beginsLine = (text, offset) => !text.slice(lineStart(text, offset), offset).trim();

/** @param {string} text */
export const lineBreak = (text) => /\r?\n/.exec(text)?.[0] ?? '\n';

/** @param {unknown} node @returns {node is Collection} */
export const isCollection = (node) => yaml.isCollection(node);

/** @param {Node | null} node */
export const isBlockScalar = (node) => node?.srcToken?.type === 'block-scalar';

/** @param {string} text @param {Node} node @returns {number} */
function endOf(text, node) {
  if (isCollection(node) && !node.flow) return entry(text, node, node.items.length - 1).end;
  const source = text.slice(node.range[0], node.range[1]);
  const keepsBlankLines = isBlockScalar(node) && /^.\d?\+/.test(source);
  return node.range[0] + (keepsBlankLines ? source.replace(/\r?\n *$/, '') : source.trimEnd()).length;
}

/** @param {Token} token */
const isMark = (token) => !['space', 'newline', 'comment', 'comma'].includes(token.type);

/** @param {Collection} collection @returns {import('yaml').CST.CollectionItem[]} */
function tokensOf(collection) {
  if (yaml.isMap(collection)) return collection.items.map((pair) => pair.srcToken ?? { start: [] });
  const { items } = /** @type {import('yaml').CST.FlowCollection} */ (collection.srcToken);
  return items.filter((item) => item.value || item.key || item.start.some(isMark));
}

/**
 * @param {string} text @param {Collection} collection @param {number} index
 * @returns {Entry}
 */
function entry(text, collection, index, tokens = tokensOf(collection)) {
  const item = collection.items[index];
  const [key, value] = yaml.isPair(item) ? [item.key, item.value] : [null, item];
  const node = value && value.range[1] > value.range[0] ? value : null;
  const { start: before, sep: between = [] } = tokens[index];
  const start = before.find(isMark)?.offset ?? (key ?? value)?.range[0] ?? 0;
  const last = (key ? between : before).filter(isMark).at(-1);
  const head = last ? last.offset + last.source.length : (key?.range[1] ?? start);
  const name = key ? String(yaml.isScalar(key) ? key.source : key) : index;
  const comma = before.find((token) => token.type === 'comma')?.offset ?? -1;
  return { name, key, node, start, head, end: node ? endOf(text, node) : head, comma };
}

/** @param {string} text @param {Collection} collection */
export function entries(text, collection) {
  const tokens = tokensOf(collection);
  return collection.items.map((_, index) => entry(text, collection, index, tokens));
}

/**
 * The start of an entry's first line, or of the comments that stand right above it.
 * @param {string} text @param {Entry} entry in a block, at the beginning of its line
 */
export function top(text, entry) {
  const comment = `${' '.repeat(column(text, entry.start))}#`;
  let start = lineStart(text, entry.start);
  while (start > 1 && text.startsWith(comment, lineStart(text, start - 1))) start = lineStart(text, start - 1);
  return start;
}

/**
 * The end of an entry's last line, or of the comments that are indented under it.
 * @param {string} text @param {Entry} entry in a block
 */
export function bottom(text, entry) {
  const comments = new RegExp(`(?:(?:\\r?\\n *)*\\r?\\n {${column(text, entry.start) + 1},}#[^\\r\\n]*)*`, 'y');
  comments.lastIndex = lineEnd(text, entry.end);
  comments.test(text);
  return comments.lastIndex;
}

/**
 * One step along a path: a collection, all its entries, and the one that the path names, if it is written there.
 * @typedef {{collection: Collection, all: Entry[], entry: Entry | undefined}} Level
 */

/**
 * Follows a path for as long as it is written out in the text, so not through an alias or a merge.
 * @param {string} text @param {Path} path
 */
export function follow(text, path, document = parse(text)) {
  /** @type {Level[]} */
  const levels = [];
  /** @type {Node | null | undefined} */
  let node = document.contents;
  for (const name of path) {
    if (!isCollection(node) || !node.srcToken) break;
    const all = entries(text, node);
    const found = all.find((each) => String(each.name) === String(name));
    levels.push({ collection: node, all, entry: found });
    node = found?.node;
  }
  return levels;
}

/**
 * The node at a path, through aliases and merges.
 * @param {import('yaml').Document.Parsed} document @param {Path} path
 */
export function nodeAt(document, path) {
  /** @param {any} node @returns {any} */
  const resolved = (node) => (yaml.isAlias(node) ? node.resolve(document) : node);
  /** @param {any} node @param {string | number} name @param {Set<unknown>} seen @returns {any} */
  const child = (node, name, seen) => {
    if (yaml.isSeq(node)) return node.items[Number(name)];
    if (!yaml.isMap(node) || seen.has(node)) return undefined;
    /** @param {string} key @returns {any} */
    const under = (key) => node.items.find((pair) => yaml.isScalar(pair.key) && pair.key.source === key)?.value;
    const merged = resolved(under('<<'));
    const sources = yaml.isSeq(merged) ? merged.items : [merged];
    seen.add(node);
    return sources.reduce((found, source) => found ?? child(resolved(source), name, seen), under(String(name)));
  };
  const found = path.reduce((node, name) => resolved(child(node, name, new Set())), document.contents);
  return /** @type {Node | undefined} */ (found ?? undefined);
}
