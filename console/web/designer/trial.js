/* A test run of the draft: its inputs, and what came of it. */
import { dialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { field, input } from '../ui/form.js';
import { duration } from '../ui/format.js';
import { badge } from '../ui/parts.js';
import { viewer } from '../ui/viewer.js';
import { fieldsOf } from './server.js';
import { read } from './yaml/source.js';

/** @type {WeakMap<object, Record<string, string>>} */
const lastInputs = new WeakMap();

/** The server converts text to any scalar. @param {string} type */
const isScalar = (type) => /^(optional )?(string|boolean|int|long|double|decimal|date|dateTime|bytes|xml)$/.test(type);

/**
 * JSON is passed on as it was typed, with every digit.
 * @param {import('./server.js').Field} declared
 * @param {string} typed
 */
function member({ name, type }, typed) {
  if (!isScalar(type)) {
    try {
      JSON.parse(typed);
    } catch {
      throw new Error(`${name} must be JSON, such as ["a", "b"] or {"a": 1}.`);
    }
  }
  return `${JSON.stringify(name)}: ${isScalar(type) ? JSON.stringify(typed) : typed}`;
}

/** @param {import('./editor.js').Editor} editor */
export async function askForTest(editor) {
  const fields = fieldsOf(read(editor.draft.task.text)?.inputs);
  const controls = fields.map(({ name, type, description, required }) => {
    const control = isScalar(type) ? input(name) : h('textarea', { name, rows: 3 });
    control.value = lastInputs.get(editor)?.[name] ?? '';
    control.placeholder = [type, !isScalar(type) && 'in JSON', !required && 'may be left out']
      .filter(Boolean)
      .join(', ');
    return field(name, control, description);
  });
  const closed = new AbortController();
  const hasRun = await dialog({
    title: 'Test run',
    verb: 'Run',
    body: [
      h('p.muted', 'Runs the task as it is here, without deploying it. Its components are really called.'),
      controls,
    ],
    async submit(values) {
      lastInputs.set(editor, values);
      const given = fields.filter(
        ({ name, type, required }) => Object.hasOwn(values, name) || (required && type === 'string'),
      );
      const members = given.map((each) => member(each, values[each.name] ?? ''));
      await editor.test(`{${members.join(', ')}}`, closed.signal).catch((error) => {
        if (!closed.signal.aborted) throw error;
      });
    },
  });
  closed.abort();
  return hasRun;
}

/** @param {string} label @param {string | undefined} data */
const dataView = (label, data) => data !== undefined && [h('h3', label), viewer(data, label)];

/**
 * What the run gave, or what one step did in its last turn.
 * @param {import('./editor.js').Run} run @param {import('../canvas/chart.js').ChartNode} [node]
 */
export function runReport(run, node) {
  const rows = run.steps.filter((row) => row.step === node?.step);
  const row = rows.at(-1);
  if (node && !row) return undefined;
  const { fault, outputs } = row ?? run;
  const note = row ? rows.length > 1 && `the last of ${rows.length} turns` : duration(run.durationMs);
  return h(
    'section.run',
    { 'aria-label': 'Test run' },
    h('div.row', h('strong', 'Test run'), badge(fault ? 'failed' : 'done'), h('span.muted', note)),
    fault && h('p.mistake.bad', `${fault.code}: ${fault.reason}`),
    dataView('Took', row?.inputs),
    dataView('Gave', outputs),
  );
}
