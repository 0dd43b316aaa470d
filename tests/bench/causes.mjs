// What an agent waits for: `why`, and each `eval` that follows it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, reprise } from '../e2e/support/command.mjs';
import { JUNIT } from '../e2e/support/java.mjs';
import { connectAgent } from '../e2e/support/mcp.mjs';
import { ask } from '../e2e/support/questions.mjs';
import { recordExample } from '../e2e/support/record.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { percentile, timed } from './measure.mjs';
import { openReplay, placeOf, record, workload } from './subjects.mjs';

const PAIRS = 5;
const EVALS = 21;
const LONGEST_EVAL_MS = 100;

async function recordJavaTests(t) {
  const cwd = scratch(t);
  cpSync(workload('Late.java'), join(cwd, 'Late.java'));
  execFileSync('javac', ['-g', '-cp', JUNIT, 'Late.java'], { cwd });
  const argv = ['java', '-cp', `.:${JUNIT}`, 'org.junit.runner.JUnitCore', 'Late'];
  await reprise(['record', '--', ...argv], { cwd });
  return { file: join(cwd, 'run.reprise') };
}

const SUITE = {
  record: () => recordExample(1),
  cause: () => placeOf(join(ROOT, 'examples/cart/cart.js'), 'this.shipping = shipping'),
  expression: 'cart.shipping',
  value: '450',
};

const LATE = {
  record: (t) => record(t, 'late.js'),
  cause: () => placeOf(workload('late.js'), '// cause'),
  expression: 'settings.rate',
  value: '2',
};

const JAVA = {
  record: recordJavaTests,
  cause: () => placeOf(workload('Late.java'), '// cause'),
  expression: 'rate',
  value: '2',
};

/** Resolves to a recording whose failure has been found, so that neither side pays for that. */
async function prepare(t, subject) {
  const { file } = await subject.record(t);
  await ask('info', file);
  return file;
}

const timeWhy = (subject) => async (t) => {
  const file = await prepare(t, subject);
  const [openings, whys] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    let client, chain;
    openings.push(await timed(async () => (client = await openReplay(t, file))));
    await client.stop();
    whys.push(await timed(async () => (chain = await ask('why', file))));
    const { line } = subject.cause();
    assert.ok(
      chain.steps.some((step) => step.line === line),
      `it missed the cause: ${chain.summary}`,
    );
  }
  const [reference, measured] = [openings, whys].map((times) => percentile(times, 50));
  return { measured, reference, against: 'opening', target: '3x', limit: 3 * reference };
};

const timeEval = (subject) => async (t) => {
  const { expression, value } = subject;
  const recording = await prepare(t, subject);
  const cold = [];
  while (cold.length < PAIRS) cold.push(await timed(() => ask('eval', recording, expression)));
  const agent = await connectAgent(t);
  const evaluate = async () =>
    assert.equal(await agent.ask('eval', { recording, expression }), value);
  await evaluate();
  const warm = [];
  while (warm.length < EVALS) warm.push(await timed(evaluate));
  return {
    measured: percentile(warm, 50),
    reference: percentile(cold, 50),
    against: 'cold',
    target: `${LONGEST_EVAL_MS} ms`,
    limit: LONGEST_EVAL_MS,
  };
};

export default {
  'why-suite': timeWhy(SUITE),
  'why-late': timeWhy(LATE),
  'why-java': timeWhy(JAVA),
  'eval-suite': timeEval(SUITE),
  'eval-late': timeEval(LATE),
  'eval-java': timeEval(JAVA),
};
