/* JSON and XML, indented and coloured. It works on the text, so that each digit and prefix shows as it was sent. */
import { h } from './dom.js';

const MOST_SHOWN = 100_000;
const DEEPEST = 40;

/** @param {number} depth */
function newLine(depth) {
  return `\n${'  '.repeat(Math.min(Math.max(depth, 0), DEEPEST))}`;
}

/** @param {string} text */
function* jsonPieces(text) {
  let depth = 0;
  for (const [token, string, colon] of text.matchAll(/("(?:[^"\\]|\\.)*"?)(\s*:)?|\{\s*\}|\[\s*\]|[\w.+-]+|\S/g)) {
    if (string) yield* colon ? [h('span.name', string), ': '] : [h('span.string', string)];
    else if (token === '{' || token === '[') yield token + newLine(++depth);
    else if (token === '}' || token === ']') yield newLine(--depth) + token;
    else if (token === ',') yield token + newLine(depth);
    else yield /^[{[]/.test(token) ? token : h('span.literal', token);
  }
}

/** @param {string} text */
function* xmlPieces(text) {
  let depth = 0;
  let previous = '';
  const tokens = /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)|<(?:[^<>"']|"[^"<]*"|'[^'<]*')*>?|[^<]+/g;
  for (const { 0: token, index } of text.matchAll(tokens)) {
    const isWholeValue = previous === 'start' && text.startsWith('</', index + token.length);
    if (!token.trim() && !isWholeValue) continue;
    if (!token.startsWith('<') || token.startsWith('<![')) {
      yield token;
      previous = 'text';
      continue;
    }
    const kind = token.startsWith('</') ? 'end' : /^<[!?]|\/>$/.test(token) ? 'whole' : 'start';
    if (kind === 'end') depth--;
    if (previous && previous !== 'text' && !(kind === 'end' && previous === 'start')) yield newLine(depth);
    yield* token.split(/("[^"]*")/).map((part, place) => h(place % 2 ? 'span.string' : 'span.name', part));
    if (kind === 'start') depth++;
    previous = kind;
  }
}

/**
 * @param {unknown} content JSON text, XML or plain text, which it tells by the first character; or any other value
 * @param {string} [label] its accessible name
 */
export function viewer(content, label = 'Data') {
  const whole = typeof content === 'string' ? content : (JSON.stringify(content) ?? '');
  const text = whole.slice(0, MOST_SHOWN);
  const element = h('pre.viewer', { tabindex: 0, role: 'group', 'aria-label': label });
  const pieces = /^\s*</.test(text) ? xmlPieces(text) : /^\s*[{["]/.test(text) ? jsonPieces(text) : [text];
  for (const piece of pieces) element.append(piece);
  const rest = whole.length - text.length;
  if (rest) element.append(h('span.muted', `\n… and ${rest.toLocaleString('en')} more characters`));
  return element;
}
