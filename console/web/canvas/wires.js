/* Where data wires run: out to the right, round the nodes between, and in from the left through the gap above. */

/** @typedef {import('./chart.js').Point} Point */

const STANDOFF = 12;
const SPACING = 5;
const LANES = 6;

/** @param {import('./chart.js').Chart} chart @param {import('./chart.js').Wire[]} wires @returns {Point[][]} */
export function routes(chart, wires) {
  const nodes = new Map(chart.node.map((node) => [node.path, node]));
  const fromLeft = chart.node.toSorted((a, b) => a.x - b.x);
  /** The wires of one output share a lane. @type {Map<unknown, number>} */
  const lanes = new Map();
  return wires.flatMap((wire) => {
    const target = nodes.get(wire.to);
    const start = nodes.get(wire.from)?.output.find((port) => port.name === wire.output);
    const end = target?.input.find((port) => port.name === wire.input);
    if (!target || !start || !end) return [];
    if (!lanes.has(start)) lanes.set(start, lanes.size % LANES);
    const out = STANDOFF + SPACING * (lanes.get(start) ?? 0);
    const row = target.input.indexOf(end) % LANES;
    const gap = target.y - STANDOFF - 2 * row;
    const left = end.x - STANDOFF - SPACING * row;
    let right = start.x + out;
    for (const { x, y, width, height } of fromLeft) {
      const isBetween = y < Math.max(start.y, gap) && y + height > Math.min(start.y, gap);
      if (isBetween && x - SPACING < right && right < x + width + out) right = x + width + out;
    }
    const turns =
      right <= left
        ? [[right, end.y]]
        : [
            [right, gap],
            [left, gap],
            [left, end.y],
          ];
    return [[[start.x + 4, start.y], [right, start.y], ...turns, [end.x - 4, end.y]].map(([x, y]) => ({ x, y }))];
  });
}
