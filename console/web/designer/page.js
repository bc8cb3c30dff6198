/* The designer: #/designer lists the tasks, and #/designer/NAME edits one, which need not exist yet. */
import { loadJoint, loadYaml } from '../canvas/packages.js';
import { address } from '../page.js';
import { dialog } from '../ui/dialog.js';
import { h, loadStyles } from '../ui/dom.js';
import { field, input } from '../ui/form.js';
import { badge, button, empty, link } from '../ui/parts.js';
import { Editor } from './editor.js';
import { fetchCatalogue, fetchFile, openShelf } from './server.js';
import { NAME } from './stub.js';
import { Workspace } from './workspace.js';
import { useParser } from './yaml/source.js';

/** @param {string[]} taken */
function askForName(taken) {
  return dialog({
    title: 'New task',
    verb: 'Create',
    body: field('Name', input('name', NAME), 'Callers will know the operation by it.'),
    submit({ name }) {
      if (taken.includes(name)) throw new Error(`There is a task or a component named ${name} already.`);
      location.hash = address(['designer', name]);
    },
  });
}

/** @param {Partial<import('./server.js').Callable> & {name: string}} task @param {boolean} isDrafted */
function tile({ name, description, input: takes = [], output = [], modifiable = true }, isDrafted) {
  const [from, to] = [takes, output].map((fields) => fields.map((each) => each.name).join(', ') || 'nothing');
  return h(
    modifiable ? 'a.card' : 'div.card',
    { href: modifiable && address(['designer', name]) },
    h('header', h('h2', name), isDrafted && badge('not deployed', 'warn'), !modifiable && badge('no right to modify')),
    description && h('p', description),
    takes.length + output.length > 0 && h('p.mono.muted', `${from} → ${to}`),
  );
}

/**
 * @param {import('../page.js').Page} page
 * @param {import('./server.js').Catalogue} catalogue
 * @param {string[]} drafted
 */
function listTasks(page, { task: served, component }, drafted) {
  const unborn = drafted.filter((name) => !served.some((task) => task.name === name)).map((name) => ({ name }));
  const tasks = [...served, ...unborn].sort((a, b) => a.name.localeCompare(b.name));
  const taken = [...tasks, ...component].map(({ name }) => name.split('.')[0]);
  page.title(
    'Designer',
    button('New task', () => askForName(taken), 'primary'),
  );
  page.root.append(
    tasks.length
      ? h(
          'div.tiles',
          tasks.map((task) => tile(task, drafted.includes(task.name))),
        )
      : h(
          'div.card',
          empty(
            'This app has no tasks.',
            'A task is a flowchart that becomes an operation. Press New task to draw one.',
          ),
        ),
    h(
      'p.muted.credits',
      'Drawn with ',
      link('vendor/joint/LICENSE.txt', 'JointJS'),
      ', and read with ',
      link('vendor/yaml/LICENSE.txt', 'yaml'),
      '.',
    ),
  );
}

/** @param {import('../page.js').Page} page */
export default async function (page) {
  const [name] = page.path;
  const [catalogue, shelf] = await Promise.all([fetchCatalogue(), openShelf(), loadStyles('designer/designer.css')]);
  if (!name) return listTasks(page, catalogue, shelf.tasks);

  page.title(name);
  const path = catalogue.task.find((task) => task.name === name)?.file ?? `tasks/${name}.yaml`;
  const [yaml, file] = await Promise.all([loadYaml(), fetchFile(path), loadJoint()]);
  useParser(yaml);
  if (!page.signal.aborted)
    await new Workspace(new Editor(name, shelf.take(name) ?? [file], catalogue, shelf)).open(page);
}
