/* Joins two people's changes of one text, line by line. */
import { lineBreak } from './yaml/source.js';

/**
 * Lines `start` to `end` of the old text became `lines`.
 * @typedef {{start: number, end: number, lines: string[]}} Change
 */
/** @typedef {{mine: string[], theirs: string[]}} Clash */
/** @typedef {'mine' | 'theirs' | 'both'} Choice */

/** Past this, all between the first and the last difference counts as one change. */
const MOST_COMPARISONS = 4_000_000;

/**
 * How many items two sequences share at their start, and then at their end.
 * @param {ArrayLike<string>} a
 * @param {ArrayLike<string>} b
 */
function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/** The fewest changes that turn one list of lines into another. @param {string[]} before @param {string[]} after */
export function changes(before, after) {
  const [head, tail] = sharedEnds(before, after);
  const [a, b] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  if (a.length * b.length > MOST_COMPARISONS) return [{ start: head, end: head + a.length, lines: b }];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);

  /** @type {Change[]} */
  const found = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; i++, j++) {
    const [start, first] = [i, j];
    while (a[i] !== b[j]) {
      if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) i++;
      else j++;
    }
    if (i > start || j > first) found.push({ start: head + start, end: head + i, lines: b.slice(first, j) });
  }
  return found;
}

/** @param {string[]} base @param {Change[]} made @param {number} start @param {number} end */
function applied(base, made, start, end) {
  const parts = made.flatMap((change, index) => [
    ...base.slice(made[index - 1]?.end ?? start, change.start),
    ...change.lines,
  ]);
  return [...parts, ...base.slice(made.at(-1)?.end ?? start, end)];
}

/**
 * The lines that both texts lead to, with a Clash wherever each has changed the same ones.
 * @param {string} base @param {string} mine @param {string} theirs
 */
export function merge(base, mine, theirs) {
  const lines = base.split('\n');
  const [own, other] = [mine, theirs].map((text) => changes(lines, text.split('\n')));
  const queue = [...own, ...other].sort((a, b) => a.start - b.start || a.end - b.end);
  /** @type {(string[] | Clash)[]} */
  const parts = [];
  let done = 0;
  while (queue.length) {
    const { start } = queue[0];
    let { end } = queue[0];
    const group = queue.splice(0, 1);
    while (queue.length && (queue[0].start < end || queue[0].end === start)) {
      end = Math.max(end, queue[0].end);
      group.push(...queue.splice(0, 1));
    }
    const sides = [own, other].map((side) => group.filter((change) => side.includes(change)));
    const [a, b] = sides.map((side) => applied(lines, side, start, end));
    const agree = !sides[1].length || JSON.stringify(a) === JSON.stringify(b);
    parts.push(lines.slice(done, start), agree ? a : sides[0].length ? { mine: a, theirs: b } : b);
    done = end;
  }
  return [...parts, lines.slice(done)];
}

/**
 * The text, with a choice for each clash. Lines that are not chosen go to the end as comments, so that none is lost.
 * @param {(string[] | Clash)[]} parts @param {Choice[]} choices
 */
export function resolve(parts, choices) {
  /** @type {string[]} */
  const aside = [];
  let next = 0;
  const lines = parts.flatMap((part) => {
    if (Array.isArray(part)) return part;
    const choice = choices[next++];
    if (choice === 'both') return [...part.theirs, ...part.mine];
    const left = choice === 'mine' ? part.theirs : part.mine;
    if (left.length) aside.push('Set aside in a merge:', ...left);
    return part[choice];
  });
  const text = lines.join('\n');
  const comments = aside.map((line) => `# ${line.replace(/^\ufeff|\r$/g, '')}${lineBreak(text)}`).join('');
  return text + (comments && /[^\n]$/.test(text) ? lineBreak(text) : '') + comments;
}

/** A text as a text area shows it. @param {string} text */
export const asShown = (text) => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');

/**
 * Carries what was typed in a text area over to the text, with that one's line ends.
 * @param {string} text
 * @param {string} typed
 */
export function retype(text, typed) {
  const shown = asShown(text);
  const [head, tail] = sharedEnds(shown, typed);
  /** @param {number} length of what is shown */
  const offsetOf = (length) => {
    let offset = Number(text.startsWith('\ufeff'));
    for (let count = 0; count < length; count++) offset += text.startsWith('\r\n', offset) ? 2 : 1;
    return offset;
  };
  const added = typed.slice(head, typed.length - tail).replaceAll('\n', lineBreak(text));
  return text.slice(0, offsetOf(head)) + added + text.slice(offsetOf(shown.length - tail));
}
