/* The files being edited: a task, and the stubs that go with it. Their texts are the designer's only model. */

/**
 * `base` is the text that the server had at `revision`. A new file has no revision.
 * @typedef {{path: string, text: string, base: string, revision?: string}} File
 */

const MOST_UNDONE = 200;

/** @param {File} file */
export const isChanged = (file) => file.text !== file.base || file.revision === undefined;

export class Draft {
  /** Each state that undo and redo can reach. @type {File[][]} */
  #states;
  #now = 0;
  /** @type {unknown} */
  #group;

  /** @param {File[]} files the task's first */
  constructor(files) {
    this.#states = [files];
  }

  get files() {
    return this.#states[this.#now];
  }

  get task() {
    return this.files[0];
  }

  get canUndo() {
    return this.#now > 0;
  }

  get canRedo() {
    return this.#now < this.#states.length - 1;
  }

  /** Whether the last change was a keystroke that the next may add to. */
  get isGrouping() {
    return this.#group !== undefined;
  }

  /** @param {string} path */
  file(path) {
    return this.files.find((file) => file.path === path);
  }

  /**
   * Makes one step of undo. A change of the same `group` as the last takes that one's place, and starts from the same
   * files, so what is typed into a field leaves no trace of its half-typed forms.
   * @param {(files: File[]) => File[]} make @param {unknown} [group]
   */
  change(make, group) {
    const from = group && group === this.#group ? this.#now - 1 : this.#now;
    const files = make(this.#states[from]);
    const isSame = JSON.stringify(files) === JSON.stringify(this.#states[from]);
    if (isSame && from === this.#now) return;
    this.#states = [...this.#states.slice(0, from + 1), ...(isSame ? [] : [files])].slice(-MOST_UNDONE - 1);
    this.#now = this.#states.length - 1;
    this.#group = isSame ? undefined : group;
  }

  /** Ends the group, so that the next keystroke begins another step of undo. */
  seal() {
    this.#group = undefined;
  }

  /** @param {string} path @param {(text: string) => string} edit @param {unknown} [group] */
  edit(path, edit, group) {
    this.change(
      (files) => files.map((file) => (file.path === path ? { ...file, text: edit(file.text) } : file)),
      group,
    );
  }

  /** @param {-1 | 1} way back to undo, or on to redo */
  travel(way) {
    if (this.#states[this.#now + way]) this.#now += way;
    this.#group = undefined;
  }

  /** Adds or replaces a file as the server has it, which is nothing to undo. @param {File} file */
  load(file) {
    this.#states[this.#now] = withFile(this.files, file);
    this.#group = undefined;
  }

  /**
   * Notes that a file was deployed. The states from before a merge keep their old revision, so that undoing the merge
   * cannot overwrite the other's work unnoticed.
   * @param {File} sent @param {string} revision
   */
  saved(sent, revision) {
    /** @param {File} file */
    const rebased = (file) =>
      file.path === sent.path && file.revision === sent.revision ? { ...file, base: sent.text, revision } : file;
    this.#states = this.#states.map((files) => files.map(rebased));
  }
}

/** @param {File[]} files @param {File} file */
export function withFile(files, file) {
  const index = files.findIndex(({ path }) => path === file.path);
  return index < 0 ? [...files, file] : files.with(index, file);
}
