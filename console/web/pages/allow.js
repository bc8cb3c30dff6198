/* Changes a task's `allow` in its file, and leaves the rest of the text as it is. */
import { call } from '../api.js';
import { loadYaml } from '../canvas/packages.js';
import { deployFiles, fetchCatalogue } from '../designer/server.js';
import { removeValue } from '../designer/yaml/edit.js';
import { reviseValue } from '../designer/yaml/revise.js';
import { read, useParser } from '../designer/yaml/source.js';
import { dialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { field, linesIn } from '../ui/form.js';

const RIGHTS = {
  execute: ['Who may execute it', 'Empty leaves it to the app’s default.'],
  modify: ['Who may modify it', 'They see, cancel and retry its jobs, and pause its queue, as managers can.'],
};

/**
 * A right that was not touched stays as it is written, also where that is an empty list.
 * @param {string} text
 * @param {Record<string, string>} before
 * @param {Record<string, string>} after
 */
function withAllow(text, before, after) {
  for (const right of Object.keys(RIGHTS)) {
    const holders = linesIn(after[right]);
    if (holders.join('\n') === before[right]) continue;
    text = holders.length ? reviseValue(text, ['allow', right], holders) : removeValue(text, ['allow', right]);
  }
  return Object.keys(allowIn(text)).length ? text : removeValue(text, ['allow']);
}

/**
 * @param {string} text
 * @returns {Record<string, string[]>}
 */
function allowIn(text) {
  return read(text)?.allow ?? {};
}

/**
 * @param {string} task
 * @returns {Promise<boolean>} whether it was changed
 */
export async function changeAllow(task) {
  useParser(await loadYaml());
  const catalogue = await fetchCatalogue();
  const file = catalogue.task.find(({ name }) => name === task)?.file;
  const { path, text, revision } = await call('GetFile', { path: file });
  const allow = allowIn(text);
  const lines = Object.keys(RIGHTS).map((right) => [right, [allow[right] ?? []].flat().join('\n')]);
  const before = Object.fromEntries(lines);
  const fields = Object.entries(RIGHTS).map(([name, [label, hint]]) => {
    const remark = allow[name]?.length === 0 ? 'Its list is empty now, and stays so unless you add to it.' : hint;
    return field(label, h('textarea', { name, rows: 3, spellcheck: 'false' }, before[name]), remark);
  });
  return dialog({
    title: `Who may use ${task}`,
    body: [h('p.muted', 'One to a line: user:NAME, group:NAME, users or anyone.'), fields],
    verb: 'Save and deploy',
    submit: (values) => deployFiles(catalogue, task, [{ path, revision, text: withAllow(text, before, values) }]),
  });
}
