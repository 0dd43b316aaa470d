// The suites of tests/e2e/java/frameworks, and what reprise should say of them.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { linesOf } from './java.mjs';
import { ask, askForLines } from './questions.mjs';
import { infoOf } from './record.mjs';

// By name: a test's status, or else the comments on the lines of its failure and of the errors that
// are related to that. `hooks` fail too, but are no tests.
export const SUITES = {
  FourTest: {
    tests: {
      '$Plain.inherited': 'passed',
      '$Plain.runsAnother': 'passed',
      '$Plain.assumes': 'skipped',
      '$Plain.ignored': 'skipped',
      '$Plain.compares': ['compares'],
      '$Plain.expects': ['expects'],
      '$Plain.waits': ['waits'],
      '$Plain.collects': ['collects', 'collects again'],
      '$Plain.neverThrows': ['never thrown'],
      '$Plain.throwsShared': ['shared'],
      '$Plain.throwsSharedToo': ['shared too'],
      '$Old.testAdds': ['old'],
      '$Each.isEven[n=2]': 'passed',
      '$Each.isEven[n=3]': ['each'],
    },
    hooks: { $Unready: ['unready'] },
  },
  FiveTest: {
    tests: {
      '.passes': 'passed',
      '.isEven > n=2': 'passed',
      '.isEven > n=3': ['each'],
      '.repeats > round 1': 'passed',
      '.repeats > round 2': 'passed',
      '.makes > drinks > thé 🍵': 'passed',
      '.makes > drinks > coffee': ['dynamic'],
      '.waits': ['waits'],
      '.checksAll': ['all', 'all again'],
      '.wraps': ['wraps', 'cause'],
      '.assumes': 'skipped',
      '.disabled': 'skipped',
      '$Shut.first': 'skipped',
      '$Shut.second': 'skipped',
      '$Inner.fails': ['inner'],
    },
    hooks: { $Unready: ['unready'] },
  },
  NgTest: {
    tests: {
      '.passes': 'passed',
      '.measures("tea", 3)': 'passed',
      '.measures("coffee", 5)': ['each'],
      '.settles': 'flaky',
      '.waits': ['waits'],
      '.expects': ['expects'],
      '.depends': 'skipped',
      '.checksSoftly': ['soft', 'soft again'],
      '.skips': 'skipped',
    },
    hooks: { '.disconnect': ['unready'] },
  },
};

const sorted = (rows) => rows.toSorted((a, b) => (a[0] < b[0] ? -1 : 1));

/** Checks the tests and the failures of a recording of those suites, and gives both. */
export async function assertSuites({ file, folder }, ...suites) {
  const expected = { tests: [], failures: [] };
  for (const suite of suites) {
    const { tests, hooks } = SUITES[suite];
    const path = join(folder, `src/test/java/frameworks/${suite}.java`);
    for (const [suffix, outcome] of Object.entries({ ...tests, ...hooks })) {
      const name = `frameworks.${suite}${suffix}`;
      const fails = Array.isArray(outcome);
      if (suffix in tests) expected.tests.push([name, fails ? 'failed' : outcome, path]);
      if (fails) {
        const lines = outcome.map(linesOf(`frameworks/${suite}`));
        expected.failures.push([name, path, lines, false]);
      }
    }
  }
  const tests = await askForLines('tests', file);
  assert.deepEqual(
    sorted(tests.map((test) => [test.name, test.status, test.file])),
    sorted(expected.tests),
  );
  const { failures } = await infoOf(file);

  // Some versions give a time limit causes of their own, which have no line or the same one.
  const lines = ({ line, related }) => [
    line,
    ...related.map((each) => each.line).filter((other) => other && other !== line),
  ];
  assert.deepEqual(
    sorted(failures.map((each) => [each.test, each.file, lines(each), each.guessed])),
    sorted(expected.failures),
  );
  return { tests, failures };
}

/** The function and the line with which `stack` leads at a point. */
export async function leadAt(file, point) {
  const [frame] = (await ask('stack', file, '--at', point)).threads[0].frames;
  return [frame.function, frame.line];
}
