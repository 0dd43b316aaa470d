// diff on two runs of a JVM.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { linesOf, recordJava } from './support/java.mjs';
import { ask, frameAt } from './support/questions.mjs';

const line = linesOf('RaceTest');

test('diff on a JVM', async (t) => {
  const record = (overlaps, env) =>
    recordJava(
      t,
      'RaceTest',
      [`-Doverlaps=${overlaps}`, 'org.junit.runner.JUnitCore', 'RaceTest'],
      {
        env,
      },
    );
  const files = [await record(false), await record(true, { CURRENCY: 'yen' })].map(
    ({ file }) => file,
  );
  const firstOf = async (name) => (await ask('diff', ...files, '--test', name)).differences[0];

  await t.test('finds a branch within a line, and the state that another test left', async () => {
    const { kind, passing, failing, variables } = await firstOf('charges');
    assert.deepEqual(
      [kind, passing.line, failing.line],
      ['branch', line('leaked'), line('leaked')],
    );
    assert.deepEqual(variables[0], {
      name: 'RaceTest.coupons',
      passing: 'ArrayList(0) []',
      failing: 'ArrayList(1) ["half off"]',
    });
  });

  await t.test('names the setting that decided a branch', async () => {
    const { failing, inputs } = await firstOf('converts');
    assert.equal((await frameAt(files[1], failing.point)).line, line('input'));
    assert.deepEqual(inputs[0], {
      what: 'the environment variable CURRENCY',
      passing: 'not set',
      failing: '"yen"',
    });
  });

  await t.test('names a branch in a loop once', async () => {
    const { differences } = await ask('diff', ...files, '--test', 'discounts');
    assert.deepEqual(
      differences.map(({ passing }) => passing.line),
      [line('each round')],
    );
  });

  await t.test('names the switch of threads that lost an update', async () => {
    const { stdout } = await reprise(['diff', ...files, '--test', 'counts']);
    const [first] = stdout.split('\n\n');
    assert.match(first, /the failing run switched from thread "main" to "clerk"/);
    assert.match(
      first,
      new RegExp(`"main" had to wait in RaceTest.counts \\(.*:${line('join')}\\)`),
    );
    assert.match(first, new RegExp(`"clerk" went on in .*:${line('clerk')}\\)`));
    assert.match(
      first,
      /"main" read RaceTest.total, then "clerk" wrote it, and then "main" wrote it/,
    );
  });
});
