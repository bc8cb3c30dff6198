/* Turns the nodes' counters into rates and latencies. A balancer may hand each question to another node, so each node's
 * answer is compared with its own last one, and the nodes that have answered lately are added up. */

const KEPT_MS = 5 * 60_000;
const LATELY_MS = 30_000;

/** @typedef {{done: number, failed: number, latency: number[]}} Counts */
/** @typedef {Map<string, Counts>} ByTask */
/** @typedef {{queued: number, running: number, sleeping: number}} Depth */

/**
 * @param {Counts} left
 * @param {Counts | undefined} right
 * @param {(left: number, right: number) => number} combine
 * @returns {Counts}
 */
function zip(left, right, combine) {
  return {
    done: combine(left.done, right?.done ?? 0),
    failed: combine(left.failed, right?.failed ?? 0),
    latency: left.latency.map((count, index) => combine(count, right?.latency[index] ?? 0)),
  };
}

/**
 * @param {ByTask[]} nodes
 * @param {string} task empty for all
 * @returns {Counts | undefined}
 */
export function sum(nodes, task) {
  const all = nodes.flatMap((node) => (task ? (node.get(task) ?? []) : [...node.values()]));
  return all.length ? all.reduce((total, counts) => zip(total, counts, (left, right) => left + right)) : undefined;
}

export class History {
  /** @type {Map<string, {seen: number, time: number, totals: ByTask, rates?: ByTask}>} */
  nodes = new Map();
  /** @type {{time: number, rates: ByTask[], depths: (Depth & {task: string})[]}[]} */
  samples = [];
  /** @type {number[]} */
  bounds = [];

  /**
   * @param {any} figures of GetFigures
   * @param {(Depth & {task: string})[]} depths
   * @param {number} now
   */
  add(figures, depths, now) {
    for (const [name, node] of this.nodes) if (now - node.seen > LATELY_MS) this.nodes.delete(name);
    const last = this.nodes.get(figures.node);
    const time = Date.parse(figures.time);
    /** @type {ByTask} */
    const totals = new Map(figures.task.map((/** @type {any} */ task) => [task.name, task]));
    /** @type {ByTask | undefined} */
    let rates;
    if (last && time > last.time) {
      // A counter that has fallen belongs to a node that has started again.
      /** @type {(is: number, was: number) => number} */
      const rate = (is, was) => ((is < was ? is : is - was) * 1000) / (time - last.time);
      rates = new Map([...totals].map(([name, counts]) => [name, zip(counts, last.totals.get(name), rate)]));
    }
    this.nodes.set(figures.node, { seen: now, time, totals, rates });
    this.bounds = figures.boundMicroseconds.map((/** @type {number} */ bound) => bound / 1000);
    const previous = this.samples.at(-1);
    if (previous && now - previous.time > LATELY_MS) this.samples.push({ time: now - 1, rates: [], depths: [] });
    this.samples.push({ time: now, rates: [...this.nodes.values()].flatMap((node) => node.rates ?? []), depths });
    this.samples = this.samples.filter((sample) => now - sample.time < KEPT_MS);
  }

  /** @param {string} task empty for all */
  total(task) {
    return sum([...this.nodes.values()].map((node) => node.totals), task);
  }

  /**
   * The milliseconds within which that share of the jobs ended, taking those of one bucket as evenly spread.
   * @param {Counts | undefined} counts
   * @param {number} share
   */
  quantile(counts, share) {
    const buckets = counts?.latency ?? [];
    let rest = share * buckets.reduce((total, count) => total + count, 0);
    for (const [index, count] of buckets.entries()) {
      const low = this.bounds[index - 1] ?? 0;
      if (count > 0 && rest <= count) return low + ((this.bounds[index] ?? low) - low) * (rest / count);
      rest -= count;
    }
    return undefined;
  }
}
