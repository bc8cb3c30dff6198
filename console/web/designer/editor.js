/* One task being edited: its draft, what the server makes of that, and what is selected. The views only show this. */
import { Fault, call } from '../api.js';
import { complain, notify, warn } from '../ui/notice.js';
import { Draft, isChanged, withFile } from './draft.js';
import { componentsOf, deployFiles, drafts, fetchCatalogue, fetchFile, firstOf } from './server.js';

/** @typedef {import('./draft.js').File} File */
/** @typedef {import('../canvas/path.js').Trace & {outputs?: string, durationMs?: number}} Run */
/**
 * @typedef {object} How
 * @property {string | null} [selected] afterwards
 * @property {boolean} [reshapes] whether steps may have new paths
 * @property {unknown} [group] the same for all keystrokes that make one step of undo
 */

const TYPING_PAUSE = 250;

export class Editor {
  /** @type {import('../canvas/chart.js').Chart | undefined} */
  chart;
  /** @type {import('../canvas/chart.js').Mistake[]} */
  mistakes = [];
  /** The path of a node. @type {string | null} */
  selected = null;
  /** The last test run, until the next edit. @type {Run | undefined} */
  run;
  /** Why the last check was not made. @type {unknown} */
  trouble;
  /** Whether the chart's paths are those of the text. */
  isChartCurrent = false;
  /** Whether the text is no YAML, so that the chart is of an earlier one. */
  isBroken = false;
  /** Whether the browser has refused to keep the work. */
  hasNoRoom = false;
  onChange = () => {};
  /** What the server had of each file when it was last asked. @type {Map<string, File>} */
  #served = new Map();
  /** @type {File[] | undefined} */
  #checked;
  #isChecking = false;
  #isDeploying = false;
  /** @type {Promise<unknown>} */
  #lastLook = Promise.resolve();
  #timer = 0;
  #shelf;

  /**
   * @param {string} name
   * @param {File[]} files
   * @param {import('./server.js').Catalogue} catalogue
   * @param {import('./shelf.js').Shelf} shelf
   */
  constructor(name, files, catalogue, shelf) {
    this.name = name;
    this.draft = new Draft(files);
    this.catalogue = catalogue;
    this.#shelf = shelf;
  }

  get isBusy() {
    return this.#checked !== this.draft.files && !this.trouble;
  }

  get components() {
    return componentsOf(this.catalogue, this.draft.files);
  }

  get otherTasks() {
    return this.catalogue.task.filter(({ name }) => name !== this.name);
  }

  /** The files that someone else has changed under unsaved work, as the server has them. */
  get overtaken() {
    return this.draft.files.flatMap((file) => {
      const served = this.#served.get(file.path);
      return served?.revision !== undefined && served.revision !== file.revision ? [served] : [];
    });
  }

  /** @param {string | null} path */
  select(path) {
    this.selected = path;
    this.onChange();
  }

  /**
   * Changes the draft, and tells the user if that cannot be done.
   * @param {(draft: Draft) => void} change
   * @param {How} [how]
   */
  change(change, { selected = this.selected, reshapes, group } = {}) {
    const before = this.draft.files;
    try {
      change(this.draft);
      this.selected = selected;
    } catch (error) {
      complain(error);
    }
    if (this.draft.files !== before) {
      this.run = undefined;
      this.isChartCurrent &&= !reshapes;
      this.#keep();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.check(), group ? TYPING_PAUSE : 0);
    }
    this.onChange();
  }

  /** Edits the task's text. @param {(text: string) => string} edit @param {How} [how] */
  edit(edit, how = {}) {
    this.change((draft) => draft.edit(draft.task.path, edit, how.group), how);
  }

  /** @param {File} file */
  put(file) {
    this.change((draft) => draft.change((files) => withFile(files, file)), { reshapes: true });
  }

  /** @param {-1 | 1} way */
  travel(way) {
    this.change((draft) => draft.travel(way), { reshapes: true });
  }

  discard() {
    /** @param {File[]} files */
    const reverted = (files) =>
      files.filter((file, index) => !index || file.revision).map((file) => ({ ...file, text: file.base }));
    const before = this.draft.files;
    this.change((draft) => draft.change(reverted), { reshapes: true, selected: null });
    if (this.draft.files !== before) notify('Discarded. Undo brings it back, until you leave this page.');
  }

  /** Makes another file part of the draft. @param {string} path */
  async open(path) {
    if (this.draft.file(path)) return;
    const file = await fetchFile(path);
    if (!this.draft.file(path)) this.change((draft) => draft.load(file));
  }

  #keep() {
    try {
      this.#shelf.put(this.name, this.draft.files);
      this.hasNoRoom = false;
    } catch {
      if (!this.hasNoRoom) complain('The browser has no room for these changes, so leaving this page would lose them.');
      this.hasNoRoom = true;
    }
  }

  /** One check is under way at a time, and only that of the present texts counts. */
  async check() {
    if (this.#isChecking) return;
    this.#isChecking = true;
    try {
      while (this.#checked !== this.draft.files) {
        const [files, catalogue] = [this.draft.files, this.catalogue];
        const { chart, mistake } = await call('CheckDraft', { file: drafts(files), task: this.name });
        if (files !== this.draft.files || catalogue !== this.catalogue) continue;
        this.#checked = files;
        this.mistakes = mistake;
        this.chart = chart ?? this.chart;
        this.isBroken = !chart;
        this.isChartCurrent = Boolean(chart);
        if (chart && !this.chart?.node.some((node) => node.path === this.selected)) this.selected = null;
      }
      this.trouble = undefined;
    } catch (error) {
      this.trouble = error;
    }
    this.#isChecking = false;
    this.onChange();
  }

  /** Looks for what others have changed: one look after another, so that an older answer cannot follow a newer. */
  refresh() {
    const look = () => this.#look();
    return (this.#lastLook = this.#lastLook.then(look, look));
  }

  /** A file with no unsaved work just follows the server's. */
  async #look() {
    const asked = this.draft.files;
    const [catalogue, ...files] = await Promise.all([fetchCatalogue(), ...asked.map(({ path }) => fetchFile(path))]);
    if (this.#isDeploying) return;
    if (JSON.stringify(catalogue) !== JSON.stringify(this.catalogue)) {
      this.#checked = undefined;
      this.catalogue = catalogue;
    }
    files.forEach((served, index) => {
      const own = this.draft.file(served.path);
      if (!own || own.revision !== asked[index].revision) return;
      this.#served.set(served.path, served);
      if (served.revision !== own.revision) this.#follow(own, served);
    });
    await this.check();
  }

  /** @param {File} own @param {File} served */
  #follow(own, served) {
    const isGone = served.revision === undefined;
    if (!isGone && own.text !== own.base && own.text !== served.text) return;
    this.change((draft) => draft.load(isGone ? { ...served, text: own.text } : served), { reshapes: true });
    if (isGone) warn(`Someone has deleted ${own.path}. Deploy would write it again.`);
    else if (own.text !== served.text) warn(`Someone has changed ${own.path}. This is their version.`);
  }

  /** @param {string} inputs JSON @param {AbortSignal} signal cancels the run */
  async test(inputs, signal) {
    const { files } = this.draft;
    const reply = await call('TestDraft', { file: drafts(files), task: this.name, inputs }, signal);
    if (!reply.state) throw new Error(`The task has a mistake: ${firstOf(reply.mistake)}`);
    if (files === this.draft.files) this.run = { ...reply, steps: reply.step };
    this.select(null);
  }

  /** @returns {Promise<boolean>} false if someone else's changes must be merged first */
  async deploy() {
    const sent = this.draft.files.filter(isChanged);
    this.#isDeploying = true;
    try {
      for (const { path, revision } of await deployFiles(this.catalogue, this.name, drafts(sent))) {
        for (const file of sent.filter((each) => each.path === path)) this.draft.saved(file, revision);
        this.#served.delete(path);
      }
      this.#keep();
      return true;
    } catch (error) {
      if (error instanceof Fault && error.code === 'Conflict') return false;
      throw error;
    } finally {
      this.#isDeploying = false;
      await this.refresh().catch(() => this.onChange());
    }
  }
}
