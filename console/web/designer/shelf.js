/* Keeps work that is not deployed in the browser. A tab finds its own again. Each task also has a pile for all tabs, in
 * which a tab replaces only the draft that it took or put there, so the work of one that was closed is not lost. */

/** @typedef {import('./draft.js').File} File */

export class Shelf {
  #prefix;
  /** What this visit last took or put. @type {string | null} */
  #own = null;

  /** @param {string} owner tells this app and user from others at the same address */
  constructor(owner) {
    this.#prefix = `lather-drafts:${owner}:`;
  }

  get tasks() {
    const keys = [...new Set([...Object.keys(sessionStorage), ...Object.keys(localStorage)])];
    return keys.filter((key) => key.startsWith(this.#prefix)).map((key) => key.slice(this.#prefix.length));
  }

  /** @param {string} key @returns {string[]} */
  #pile(key) {
    return JSON.parse(localStorage.getItem(key) ?? '[]');
  }

  /** @param {string} task @returns {File[] | null} */
  take(task) {
    const key = this.#prefix + task;
    this.#own = sessionStorage.getItem(key) ?? this.#pile(key).at(-1) ?? null;
    if (this.#own) sessionStorage.setItem(key, this.#own);
    return JSON.parse(this.#own ?? 'null');
  }

  /** Throws when the browser has no room. @param {string} task @param {File[]} files */
  put(task, files) {
    const key = this.#prefix + task;
    const draft = files.some((file) => file.text !== file.base) ? JSON.stringify(files) : null;
    const pile = this.#pile(key).filter((each) => each !== this.#own && each !== draft);
    if (draft) pile.push(draft);
    if (pile.length) localStorage.setItem(key, JSON.stringify(pile));
    else localStorage.removeItem(key);
    const before = this.#own;
    this.#own = draft;
    if (draft) sessionStorage.setItem(key, draft);
    else if (sessionStorage.getItem(key) === before) sessionStorage.removeItem(key);
  }
}
