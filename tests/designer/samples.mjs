// Seeded YAML texts in every style that people write.

/** Numbers and choices that depend only on the seed. @param {number} seed */
export function chance(seed) {
  let state = Math.imul(seed + 1, 2654435761) >>> 0;
  /** @param {number} limit */
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  /** @template T @param {T[]} choices */
  const pick = (choices) => choices[below(choices.length)];
  return { below, pick, oneIn: (/** @type {number} */ count) => below(count) === 0 };
}

/** @typedef {ReturnType<typeof chance>} Chance */

/** Texts that are easy to quote wrongly. */
export const AWKWARD = [
  'plain',
  '$a.b[0]',
  '= f($a, $b)',
  'Dear ${$name}',
  'a: b',
  'a #b',
  '#a',
  '',
  ' edge ',
  "it's",
  '"quoted"',
  '- a',
  '-1',
  '*star',
  '&and',
  '!bang',
  '[a]',
  '{a}',
  'two\nlines',
  'ends\n',
  'tab\there',
  'end:',
  '%a',
  '@a',
  '|',
  '>',
  '?',
  '---',
  'naïve ☃ 𝄞',
  'back\\slash',
  '\u0085\u2028',
  '<<',
  'http://a/b?c',
];

/** @param {Chance} random @param {boolean} withAnchors */
export function sample({ below, pick, oneIn }, withAnchors) {
  let count = 0;
  /** @type {string[]} */
  const anchors = [];
  /** @type {string[]} */
  const mappings = [];
  const word = (initial = 'v') => `${initial}${count++}`;
  const remark = () => (oneIn(4) ? `${pick([' ', '   '])}# ${word('note')}, [a]: b` : '');
  /** @template T @param {() => T} make */
  const some = (make, least = 1) => Array.from({ length: least + below(4 - least) }, make);
  const scalar = () => pick([word(), `'${word()} #x'`, `"${word()}, y"`, `$${word()}.z`, '1.50', '007']);

  /** @param {(anchor: string) => string} make @param {boolean} isMapping */
  function anchored(make, isMapping) {
    if (!withAnchors || !oneIn(5)) return make('');
    const name = word('a');
    const source = make(`&${name} `);
    anchors.push(name);
    if (isMapping) mappings.push(name);
    return source;
  }

  /** @param {number} depth @param {string} margin @returns {string} */
  function flow(depth, margin) {
    if (anchors.length && oneIn(6)) return `*${pick(anchors)}`;
    if (depth <= 0 || oneIn(3)) return anchored((anchor) => anchor + scalar(), false);
    const isMapping = oneIn(2);
    const [open, close] = isMapping ? '{}' : '[]';
    const inner = `${margin}  `;
    return anchored((anchor) => {
      const items = some(() => (isMapping || oneIn(10) ? `${word('k')}: ` : '') + flow(depth - 1, inner), 0);
      if (!items.length || !oneIn(4)) return anchor + open + items.join(pick([', ', ' , ', `,\n${inner}`])) + close;
      const last = pick(['', ',']);
      const lines = items.map((item, index) => `${inner}${item}${index < items.length - 1 ? ',' : last}${remark()}\n`);
      return `${anchor}${open}${remark()}\n${lines.join('')}${margin} ${close}`;
    }, isMapping);
  }

  /** What follows a dash or a colon. @param {number} depth @param {string} margin @param {boolean} isItem */
  function value(depth, margin, isItem) {
    if (oneIn(12)) return ` ${pick(['|', '>-', '|-'])}${remark()}\n${margin}  ${word()}\n\n${margin}  #${word()}\n`;
    if (oneIn(20)) return ` ${word()}\n${margin}  ${word()}\n`;
    if (oneIn(20)) return `${remark()}\n`;
    if (depth <= 0 || oneIn(3)) return ` ${flow(Math.min(depth, 2), margin)}${remark()}\n`;
    const isMapping = oneIn(2);
    if (isItem && !oneIn(4)) return ` ${block(depth - 1, `${margin}  `, isMapping, true).trimStart()}`;
    const inner = margin + pick(isMapping || isItem ? ['  ', '    '] : ['', '  ', '   ']);
    return anchored(
      (anchor) => `${` ${anchor}`.trimEnd()}${remark()}\n${block(depth - 1, inner, isMapping)}`,
      isMapping,
    );
  }

  /** @param {number} depth @param {string} margin @param {boolean} isMapping @returns {string} */
  function block(depth, margin, isMapping, isCompact = false) {
    const merge = isMapping && mappings.length && oneIn(3) ? `${margin}<<: *${pick(mappings)}\n` : '';
    const items = some(() => margin + (isMapping ? `${word('k')}:` : '-') + value(depth, margin, !isMapping));
    const above = () => (oneIn(6) ? '\n' : '') + (oneIn(5) ? `${margin}# ${word('note')}.\n` : '');
    return merge + items.map((item, index) => (index || !isCompact ? above() : '') + item).join('');
  }

  const body = `${block(3, '', true)}${block(3, '', true).replace(/^<<.*\n/, '')}last: one${pick(['\n', '\n', ''])}`;
  const text = pick(['', '', '# heading\n', '---\n', '\ufeff']) + body;
  return oneIn(3) ? text.replaceAll('\n', '\r\n') : text;
}
