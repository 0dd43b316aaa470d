// `why` in a JVM: the trace of which value came from which, as the chains show it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { linesOf, recordJUnit } from './support/java.mjs';
import { ask, frameAt } from './support/questions.mjs';
import { IS_THOROUGH } from './support/thorough.mjs';

const MATRIX_ONLY = { skip: !IS_THOROUGH };
const lineOf = linesOf('CausesTest');

async function why(name, ...args) {
  const { file } = await recordJUnit('CausesTest');
  const chain = await ask('why', file, '--test', name, ...args);
  const stepAt = (mark) => {
    const step = chain.steps.find(({ line }) => line === lineOf(mark));
    assert.ok(step, `no step is at "${mark}" in ${JSON.stringify(chain, null, 1)}`);
    return step;
  };
  return { file, chain, stepAt };
}

test('the last write of a static field is found in a hot method of an earlier test', async () => {
  const { file, stepAt } = await why('acceptsSmallBodies');
  const { value, test: writer, point } = stepAt('leak');
  assert.deepEqual([value, writer], ['1', 'CausesTest.aRefusesLargeBodies']);
  assert.equal((await ask('eval', file, 'most', '--at', point)).value, 1);
});

test('a lost update is followed into the thread that made it', async () => {
  const { stepAt } = await why('addsDeposits');
  assert.equal(stepAt('lost update').value, '30');
});

test('a list that was sorted in place leads to the sort', async () => {
  const { stepAt } = await why('keepsOrder');
  assert.match(stepAt('sort').text, /List\.sort/);
});

test('an exception that the JDK threw and the code swallowed is named', async () => {
  const { stepAt } = await why('readsRates');
  assert.match(stepAt('swallowed').text, /NumberFormatException.*7%/);
});

test('a constant is followed through a lambda, a future and an array', async () => {
  const { file, stepAt } = await why('weighsParcels');
  const { value, point } = stepAt('constant');
  assert.equal(value, '100');
  assert.equal((await frameAt(file, point)).line, lineOf('constant'));
});

test("a null from a map leads to its entry's removal", async () => {
  const { stepAt } = await why('wrapsParcels');
  assert.match(stepAt('removed').text, /"tea"/);
});

test('an expression is followed in place of the failure, and a wrong one is refused', async () => {
  const { file, stepAt } = await why('weighsParcels', 'kilos[0]');
  assert.equal(stepAt('total').value, '20');
  const { status, stderr } = await reprise(['why', file, '--test', 'weighsParcels', 'pounds']);
  assert.notEqual(status, 0);
  assert.match(stderr, /there is no pounds here/);
});

test('a wrapped exception leads to its cause, and not to its message', MATRIX_ONLY, async () => {
  const { chain } = await why('yieldsQuantities');
  assert.equal(chain.steps[chain.cause - 1].line, lineOf('digits'));
});

test('an earlier catch that nothing depends on is not blamed', MATRIX_ONLY, async () => {
  const { chain } = await why('yieldsAreas');
  const { line, text } = chain.steps[chain.cause - 1];
  assert.deepEqual([chain.pattern, line], [null, lineOf('area')]);
  assert.match(text, /"3 by 4", from a concatenation with `width` \(3\) and `height` \(4\)/);
});
