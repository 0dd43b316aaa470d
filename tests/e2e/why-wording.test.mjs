// What a step of `why` says of its line is true.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { ask, lineIn } from './support/questions.mjs';
import { recordSource } from './support/record.mjs';

const SOURCE = readFileSync(new URL('why/wording.js', import.meta.url), 'utf8');

// The sentences at those marks, in the chain of the failure or of an expression.
const SENTENCES = [
  [[], { assertion: /^`equal` was given `total` \("1029seven"\) and 0$/ }],
  [['lines'], { both: /^`weight` \(1\) > 0 was true$/ }],
  [['highest'], { round: /, so line \d+ did not run that time$/ }],
  [
    ['rest'],
    {
      declarators: /^`count` \(2\) \* 7 gave 14$/,
      accents: /`été` \(5\)/,
      entry: /^the entry for 7 was set to "seven"$/,
    },
  ],
];

test('a step names the right variable, and only a line that did not run', async (t) => {
  const { file } = await recordSource(t, SOURCE);
  for (const [expression, sentences] of SENTENCES) {
    const { steps } = await ask('why', file, ...expression);
    const all = steps.map(({ line, text }) => `${line}: ${text}`).join('\n');
    for (const [mark, sentence] of Object.entries(sentences)) {
      const step = steps.find(({ line }) => line === lineIn(SOURCE, mark));
      assert.match(step?.text ?? '', sentence, `at "${mark}" in\n${all}`);
    }
  }
  const { steps, lost } = await ask('why', file, 'greatest([4])');
  assert.deepEqual([steps.length, /uses a function/.test(lost)], [1, true]);
});
