// What a step of `why` says of its line is true.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { ask, lineIn } from './support/questions.mjs';
import { recordProject, recordSource } from './support/record.mjs';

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

test('an exit status is followed from its write, through a loop', async (t) => {
  const source = `let bad = 0;
    for (const item of [{}]) { // loop
      let note; // declared
      if (!item.note) bad += note ?? 1;
    }
    process.exitCode = bad; // status`;
  const { steps } = await ask('why', (await recordSource(t, source)).file);
  const textAt = (mark) => steps.find(({ line }) => line === lineIn(source, mark))?.text;
  assert.equal(steps[0].line, lineIn(source, 'status'));
  assert.match(
    textAt('loop'),
    /^the loop('s element was an Object$| had (another|no more) element)/,
  );
  assert.equal(textAt('declared'), '`note` was set to undefined');
});

test('a stack overflow names its recursion', async (t) => {
  const source = `const even = (n) => n === 0 || odd(n - 1);
    const odd = (n) => n !== 0 && even(n - 1);
    even(0.5);`;
  const argv = ['node', '--stack-size=150', '-e', source];
  const { summary } = await ask('why', (await recordProject(t, () => {}, argv)).file);
  assert.match(summary, /^The stack overflowed in a recursion through `(even.* `odd|odd.* `even)`/);
});
