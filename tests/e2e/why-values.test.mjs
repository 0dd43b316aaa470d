// The ways by which `why` follows a value on Node.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { ask, frameAt, lineIn } from './support/questions.mjs';
import { recordProgram } from './support/record.mjs';

const PROGRAM = join(import.meta.dirname, 'why/values.mjs');
const WAYS = 'classes calls collections generators promises copies environment collected hot cold';

test('why follows a value to the line that made it', async (t) => {
  const { file } = await recordProgram(t, PROGRAM);
  const source = readFileSync(PROGRAM, 'utf8');

  async function explain(mark, ...expression) {
    const { steps, summary } = await ask('why', file, ...expression);
    const step = steps.find(({ line }) => line === lineIn(source, mark));
    assert.ok(step, `it names lines ${steps.map(({ line }) => line)}`);
    return { step, summary };
  }

  for (const [index, way] of WAYS.split(' ').entries()) {
    await t.test(way, async () => {
      const { step } = await explain(way, `results.${way}`);
      assert.match(step.text, new RegExp(`\\b${index + 1}2\\b`));
    });
  }

  await t.test('a call with a spread, with a point in the middle of its statement', async () => {
    const { step } = await explain('spread', 'results.spread');
    assert.equal((await frameAt(file, step.point)).line, step.line);
  });

  await t.test('a clock', async () => {
    assert.match((await explain('clock', 'results.clock + 1')).summary, /clock/);
  });

  await t.test("an error of the runtime's own, with a point that opens there", async () => {
    const { step } = await explain('failure');
    assert.equal((await frameAt(file, step.point)).line, step.line);
  });

  await t.test('a wrong expression is refused', async () => {
    for (const [expression, message] of [
      ['missing.name', /ReferenceError: missing is not defined/],
      ['seed +', /not an expression/],
    ]) {
      const { status, stderr } = await reprise(['why', file, expression]);
      assert.equal(status, 125);
      assert.match(stderr, message);
    }
  });
});
