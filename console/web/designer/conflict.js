/* Merging what someone else has saved into the draft. */
import { dialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { changes, merge, resolve } from './merge.js';

/** @param {string[]} lines @param {string} mark @param {string} tone */
const marked = (lines, mark, tone) => lines.map((line) => h('div', { class: tone }, mark + line.trimEnd()));

/** @param {string} before @param {string} after */
function difference(before, after) {
  const lines = before.split('\n');
  const parts = changes(lines, after.split('\n')).map(({ start, end, lines: added }) =>
    h(
      'div',
      h('div.muted', `line ${start + 1}`),
      marked(lines.slice(start, end), '− ', 'bad'),
      marked(added, '+ ', 'good'),
    ),
  );
  return h('div.viewer.difference', { tabindex: 0, role: 'group', 'aria-label': 'Their changes' }, parts);
}

/** @param {import('./merge.js').Clash} clash @param {number} index */
function choice(clash, index) {
  /** @param {string} value @param {string} label @param {string[]} [lines] */
  const option = (value, label, lines) =>
    h(
      'label',
      h('span', h('input', { type: 'radio', name: `clash${index}`, value, required: true }), ` ${label}`),
      lines && h('pre.viewer', lines.join('\n') || '(removed)'),
    );
  const options = [
    option('mine', 'Yours', clash.mine),
    option('theirs', 'Theirs', clash.theirs),
    option('both', 'Both'),
  ];
  return h('fieldset.clash', h('legend', 'You have both changed these lines. Use:'), options);
}

/** @param {import('./editor.js').Editor} editor */
export async function askToMerge(editor) {
  for (const theirs of editor.overtaken) {
    const mine = editor.draft.file(theirs.path);
    if (!mine) continue;
    const parts = merge(mine.base, mine.text, theirs.text);
    const clashes = parts.flatMap((part) => (Array.isArray(part) ? [] : [part]));
    const outcome = clashes.length
      ? 'The lines that you do not use stay as comments at the end of the file.'
      : 'None of this touches your changes, so both will be kept.';
    const isMerged = await dialog({
      title: `Someone else has changed ${theirs.path}`,
      verb: 'Merge',
      wide: true,
      body: [
        difference(mine.base, theirs.text),
        clashes.map(choice),
        h('p.muted', `${outcome} Nothing is deployed until you press Deploy.`),
      ],
      submit(values) {
        const choices = clashes.map((_, index) => /** @type {import('./merge.js').Choice} */ (values[`clash${index}`]));
        editor.put({ ...theirs, text: resolve(parts, choices) });
      },
    });
    if (!isMerged) return;
  }
}
