// Two people's changes of one text, and typing in a text area.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { asShown, merge, resolve, retype } from '../../console/web/designer/merge.js';
import { chance } from './samples.mjs';

/**
 * Drops and adds lines.
 * @param {import('./samples.mjs').Chance} random
 * @param {string[]} lines
 * @param {string} author
 */
function revised({ oneIn }, lines, author) {
  return lines.flatMap((line, index) => [...(oneIn(8) ? [`${author}${index}`] : []), ...(oneIn(8) ? [] : [line])]);
}

test('a merge loses no line that either side wrote, and none that both kept', () => {
  let [clean, clashing] = [0, 0];
  for (let seed = 0; seed < 500; seed++) {
    const random = chance(seed);
    const base = Array.from({ length: 1 + random.below(14) }, (_, index) => `base${index}`);
    const [mine, theirs] = ['mine', 'theirs'].map((author) => revised(random, base, author));
    const texts = [base, mine, theirs].map((lines) => `${lines.join('\n')}\n`.trimStart());
    const parts = merge(texts[0], texts[1], texts[2]);
    const choices = parts.filter((part) => !Array.isArray(part)).map(() => random.pick(['mine', 'theirs', 'both']));
    const merged = resolve(parts, choices).split('\n');

    const isWanted = (/** @type {string} */ line) =>
      !base.includes(line) || (mine.includes(line) && theirs.includes(line));
    for (const line of [...mine, ...theirs].filter(isWanted)) {
      assert.ok(merged.includes(line) || merged.includes(`# ${line}`), `seed ${seed} lost ${line}`);
    }
    assert.equal(resolve(merge(texts[0], texts[1], texts[0]), []), texts[1]);
    assert.equal(resolve(merge(texts[0], texts[2], texts[2]), []), texts[2]);
    if (choices.length) {
      clashing++;
      continue;
    }
    clean++;
    for (const side of [mine, theirs])
      assert.deepEqual(
        merged.filter((line) => side.includes(line)),
        side.filter(isWanted),
      );
  }
  assert.ok(clean > 100 && clashing > 20);
});

test('the lines that are not chosen end the file as comments, with its line ends', () => {
  const parts = merge('a: 1\r\nb: 1\r\n', 'a: 2\r\nb: 1\r\n', 'a: 3\r\nb: 1\r\nc: 1\r\n');
  assert.equal(resolve(parts, ['theirs']), 'a: 3\r\nb: 1\r\nc: 1\r\n# Set aside in a merge:\r\n# a: 2\r\n');
});

test('typing changes only what was typed over', () => {
  for (let seed = 0; seed < 300; seed++) {
    const random = chance(seed);
    const text =
      random.pick(['', '\ufeff']) +
      ['a\r\n', ...Array.from({ length: 6 }, (_, n) => n + random.pick(['\r\n', '\n']))].join('');
    const shown = asShown(text);
    const at = 2 + random.below(shown.length - 1);
    const typed = `${shown.slice(0, at)}x\ny${shown.slice(at)}`;
    assert.equal(asShown(retype(text, typed)), typed);
    assert.equal(retype(text, typed).replace('x\r\ny', ''), text);
  }
});
