/* What the designer asks of the management service. */
import { Fault, appName, call, session } from '../api.js';
import { complain, notify, warn } from '../ui/notice.js';
import { isChanged } from './draft.js';
import { Shelf } from './shelf.js';
import { isMapping, keysOf } from './task.js';
import { read } from './yaml/source.js';

/** @typedef {import('./draft.js').File} File */
/** @typedef {{name: string, type: string, description?: string, required?: boolean}} Field */
/**
 * @typedef {{name: string, kind: string, file: string, description?: string, input: Field[], output: Field[],
 *   modifiable: boolean}} Callable
 */
/** @typedef {{task: Callable[], component: Callable[], type: {name: string}[], source: string}} Catalogue */

/** @returns {Promise<Catalogue>} */
export const fetchCatalogue = () => call('ListTasks');

export async function openShelf() {
  return new Shelf(JSON.stringify([await appName(), session.name]));
}

/** A file that is not there is empty, and has no revision. @param {string} path @returns {Promise<File>} */
export async function fetchFile(path) {
  try {
    const { text, revision } = await call('GetFile', { path });
    return { path, text, base: text, revision };
  } catch (error) {
    if (error instanceof Fault && error.code === 'NotFound') return { path, text: '', base: '' };
    throw error;
  }
}

/** The task, and the other files that differ from the server's. @param {File[]} files */
export function drafts(files) {
  const sent = files.filter((file, index) => index === 0 || isChanged(file));
  return sent.map(({ path, text, revision }) => ({ path, text, revision }));
}

/** @param {import('../canvas/chart.js').Mistake[]} mistakes */
export function firstOf(mistakes) {
  const first = mistakes.find((mistake) => !mistake.warning);
  return `${first?.file}:${first?.line}: ${first?.message}`;
}

/**
 * Throws unless they are saved, and else tells the user what has come of it.
 * @param {Catalogue} catalogue
 * @param {string} task
 * @param {{path: string, text: string, revision?: string}[]} file
 * @returns {Promise<{path: string, revision: string}[]>}
 */
export async function deployFiles({ source }, task, file) {
  const reply = await call('DeployDraft', { file });
  if (!reply.saved) throw new Error(`Nothing was deployed: ${firstOf(reply.mistake)}`);
  if (reply.problem) complain(`${task} is saved, but not yet served: ${reply.problem}`);
  else if (source === 'deployed') warn(`${task} is deployed. No folder has changed: copy its text to yours.`);
  else notify(`${task} is deployed.`);
  return reply.file;
}

/** The fields that a file declares under `inputs` or `outputs`. @param {any} declared @returns {Field[]} */
export function fieldsOf(declared) {
  return keysOf(declared).map((name) => {
    const field = isMapping(declared[name]) ? declared[name] : { type: declared[name] };
    const type = String(field.type);
    const required = field.default === undefined && !type.startsWith('optional ');
    return { name, type, description: field.description && String(field.description), required };
  });
}

/** The components, with those that only the draft has yet. @param {Catalogue} catalogue @param {File[]} files */
export function componentsOf(catalogue, files) {
  const drafted = files
    .slice(1)
    .filter(isChanged)
    .flatMap(({ path, text }) => {
      try {
        const { kind, description, inputs, outputs } = read(text);
        const name = path.replace(/^.*\/|\.ya?ml$/g, '');
        const [input, output] = [inputs, outputs].map(fieldsOf);
        return [
          {
            name,
            kind: String(kind),
            file: path,
            description: description && String(description),
            input,
            output,
            modifiable: true,
          },
        ];
      } catch {
        return []; // The check says what is wrong with it.
      }
    });
  const served = catalogue.component.filter(({ name }) => !drafted.some((own) => own.name === name));
  return [...served, ...drafted].sort((a, b) => a.name.localeCompare(b.name));
}
