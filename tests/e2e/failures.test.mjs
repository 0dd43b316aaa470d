// What failed: `info` lists it, and `debug` opens there, in the user's own frame.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { reprise } from './support/command.mjs';
import { lineIn } from './support/questions.mjs';
import { infoOf, recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER, RUNNER_ARGV, runnerProject } from './support/runners.mjs';
import { serve } from './support/server.mjs';
import { leavingToMatrix } from './support/thorough.mjs';
import { attach } from './support/travel.mjs';

const failuresOf = async (file) => (await infoOf(file)).failures;

async function open(t, file, source, args) {
  return attach(t, (await serve(t, file, args)).url, source);
}

// Only `sums` and `waits` fail, and an error that is expected comes first.
const suite = (imports, test, group = 'describe') => `${imports}
const assert = require('node:assert');
${group}('cart', () => {
  ${test}('expects', () => {
    assert.throws(() => { throw new Error('expected'); });
  });
  ${test}('sums', () => {
    const total = 2 + 2;
    assert.strictEqual(total, 5, 'wrong total'); // sums
  });
  ${test}('waits', async () => {
    const path = '/nowhere/at/all';
    await null;
    await require('node:fs/promises').readFile(path); // waits
  });
});
`;

const SUITES = {
  'node:test': suite(`const { describe, it } = require('node:test');`, 'it'),
  mocha: suite('', 'it'),
  jest: suite('', 'test'),
  vitest: suite('', 'test'),
};

describe("by a test runner's verdict", { concurrency: 2 }, () => {
  for (const [runner, source] of Object.entries(SUITES).filter(leavingToMatrix('jest', 'vitest'))) {
    test(runner, async (t) => {
      const { file, status } = await recordProject(t, runnerProject(source), RUNNER_ARGV[runner], {
        env: OWN_RUNNER,
      });
      assert.notEqual(status, 0);
      const failures = await failuresOf(file);
      assert.deepEqual(
        failures.map(({ kind, test: name }) => [kind, name]),
        [
          ['test', 'cart > sums'],
          ['test', 'cart > waits'],
        ],
      );
      assert.match(failures[0].message, /wrong total/);
      assert.match(failures[1].message, /ENOENT/);

      const first = await open(t, file, source);
      assert.equal(await first.point(), failures[0].point);
      assert.equal(await first.evaluate('total'), 4);
      const second = await open(t, file, source, ['--test', 'waits']);
      assert.equal(await second.evaluate('path'), '/nowhere/at/all');
      assert.deepEqual(
        failures.map(({ line }) => line),
        [lineIn(source, 'sums'), lineIn(source, 'waits')],
      );
    });
  }
});

describe('without a runner', { concurrency: 2 }, () => {
  const ENDINGS = {
    'an uncaught error': [`JSON.parse('{' + value);`, 'uncaught', /^SyntaxError/],
    'a thrown string': [`throw 'plain';`, 'uncaught', /^plain$/],
    'an unhandled rejection': [
      `Promise.reject(new RangeError(value));`,
      'uncaught',
      /RangeError: 7/,
    ],
    'a nonzero exit': [`process.exit(value);`, 'exit', /status 7/],
    'a status that looks like a signal': [`process.exit(132 + value);`, 'exit', /status 139/],
    'a fatal signal': [`process.abort();`, 'signal', /SIGABRT/],
  };
  for (const [name, [statement, kind, message]] of Object.entries(ENDINGS)) {
    test(name, async (t) => {
      const source = `try { throw new Error('caught'); } catch {}
        process.on('exit', () => {});
        setTimeout(() => {
          const value = 7;
          ${statement} // fail
        });`;
      const { file } = await recordSource(t, source);
      const [failure, ...others] = await failuresOf(file);
      assert.deepEqual([failure.kind, failure.process, failure.test, others], [kind, 1, null, []]);
      assert.match(failure.message, message);
      const client = await open(t, file, source);
      assert.deepEqual([client.where(), await client.evaluate('value')], ['fail', 7]);
    });
  }

  test('an error that is thrown again is shown at its first throw, in a Worker too', async (t) => {
    const source = `const { Worker, isMainThread } = require('node:worker_threads');
      function check(value) {
        throw new Error('in a Worker'); // fail
      }
      if (isMainThread) new Worker(__filename);
      else try { check(3); } catch (error) { throw error; }`;
    const client = await open(t, (await recordSource(t, source)).file, source);
    assert.deepEqual([client.where(), await client.evaluate('value')], ['fail', 3]);
  });

  test('variables that optimised code has no more use for are alive', async (t) => {
    const source = `function count(label) {
        const settings = { label };
        let sum = 0;
        for (let i = 0; i < 1e6; i++) sum += i;
        throw new Error(sum);
      }
      count('kept');`;
    const client = await open(t, (await recordSource(t, source)).file, source);
    assert.deepEqual(await client.evaluate('[label, settings]'), ['kept', { label: 'kept' }]);
  });

  test('a program that cannot be loaded opens too', async (t) => {
    for (const source of [
      'let broken = ;',
      `import('data:text/javascript,import {no} from "fs"');`,
    ]) {
      const { file } = await recordSource(t, source);
      assert.match((await failuresOf(file))[0].message, /SyntaxError/);
      await serve(t, file);
    }
  });

  test("a child's failure explains its parent's status", async (t) => {
    const source = `const { spawnSync } = require('node:child_process');
      if (process.argv[2]) throw new Error('in the child'); // fail
      process.exit(spawnSync(process.execPath, [__filename, 'child']).status);`;
    const { file } = await recordSource(t, source);
    assert.deepEqual(
      (await failuresOf(file)).map(({ process, message }) => [process, message]),
      [[2, 'Error: in the child']],
    );
    assert.equal((await open(t, file, source)).where(), 'fail');
  });

  test('a run that passed has none, and opens at its start', async (t) => {
    const source = `process.on('uncaughtException', () => {}); // start
      throw new Error('handled');`;
    const { file } = await recordSource(t, source);
    assert.deepEqual(await failuresOf(file), []);
    assert.equal((await open(t, file, source)).where(), 'start');
    for (const [args, reason] of [
      [['--at', 'failure'], /no failure to open at/],
      [['--test', 'sums'], /no test is called "sums"/],
    ]) {
      const { status, stderr } = await reprise(['debug', file, '--port', '0', ...args]);
      assert.equal(status, 125);
      assert.match(stderr, reason);
    }
  });

  test('they are found once, by the first command that needs them', async (t) => {
    const { file } = await recordSource(t, `throw new Error('late');`, { flags: ['--no-search'] });
    const before = readFileSync(file);
    const found = await failuresOf(file);
    assert.equal(found[0].message, 'Error: late');
    const after = readFileSync(file);
    assert.ok(!after.equals(before));
    assert.deepEqual(await failuresOf(file), found);
    assert.ok(readFileSync(file).equals(after));
    assert.equal((await reprise(['verify', file])).status, 0);
  });
});
