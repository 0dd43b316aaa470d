// Where a passing and a failing run went different ways.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { reprise } from './support/command.mjs';
import { ask, frameAt, lineIn } from './support/questions.mjs';
import { recordExample, recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER, RUNNER_ARGV, runnerProject } from './support/runners.mjs';
import { writeFiles } from './support/shop.mjs';

const RACE = `const { test } = require('node:test');
const assert = require('node:assert');
let winner;
test('a steady one', () => {
  if (process.env.SLOW === 'red') winner = undefined; // noise
});
test('the race', async () => {
  await new Promise((done) => {
    setTimeout(function red() {
      done((winner ??= 'red')); // red
    }, Number(process.env.RED));
    setTimeout(function blue() {
      done((winner ??= 'blue')); // blue
    }, 400 - Number(process.env.RED));
  });
  assert.equal(winner, 'red');
});`;

const BRANCH = `const fs = require('fs');
function load() {
  const text = fs.readFileSync('settings', 'utf8');
  if (text) {
    return text.length; // full
  } else {
    return 0; // empty
  }
}
function main() {
  require('assert').ok(load());
}
main();`;

const LEAK = `const { test } = require('node:test');
const assert = require('node:assert');
const defaults = { limit: 1000 };
let table;
function check(size, options) {
  if (!table) table = [1, 2].map((n) => n * 2);
  const { limit } = Object.assign(defaults, options);
  return Promise.resolve().then(() => {
    if (size > limit) {
      return 413; // refused
    }
    return 200;
  });
}
test('small', async () => assert.equal(await check(5, { limit: 1 }), 413));
test('default', async () => assert.equal(await check(5, {}), 200));`;

describe('diff', { concurrency: 2 }, () => {
  test('names two callbacks that came in another order, past earlier noise', async (t) => {
    const record = (env) =>
      recordProject(t, runnerProject(RACE), RUNNER_ARGV['node:test'], {
        env: { ...OWN_RUNNER, ...env },
      });
    const [green, red] = [await record({ RED: '1' }), await record({ RED: '399', SLOW: 'red' })];
    assert.deepEqual([green.status, red.status], [0, 1]);
    const [race, noise] = (await ask('diff', red.file, green.file)).differences;
    const brief = ({ function: name, line, callbacksLater }) => [name, line, callbacksLater];
    assert.deepEqual([race.since, race.kind], ['call', 'order']);
    assert.deepEqual(brief(race.passing), ['red', lineIn(RACE, 'red'), 2]);
    assert.deepEqual(brief(race.failing), ['blue', lineIn(RACE, 'blue'), 2]);
    assert.equal(race.failing.scheduled[0].frames[0].line, lineIn(RACE, 'blue') - 1);
    assert.equal((await frameAt(red.file, race.failing.point)).function, 'blue');
    assert.deepEqual(
      [noise.since, noise.kind, noise.failing.line],
      ['file', 'branch', lineIn(RACE, 'noise')],
    );
  });

  test('leads with the branch that leaked state decided, and not with a warm cache', async (t) => {
    const record = (...flags) =>
      recordProject(t, runnerProject(LEAK), ['node', ...flags, 'main.js'], { env: OWN_RUNNER });
    const [green, red] = [await record('--test-name-pattern=default'), await record()];
    const [{ kind, failing, variables }] = (await ask('diff', green.file, red.file)).differences;
    assert.deepEqual(
      [kind, failing.line, variables],
      ['branch', lineIn(LEAK, 'refused'), [{ name: 'limit', passing: '1000', failing: '1' }]],
    );
  });

  test('names a branch, its variable and the read behind it', async (t) => {
    const record = (settings) => {
      const fill = (folder) => {
        writeFileSync(join(folder, 'main.js'), BRANCH);
        writeFileSync(join(folder, 'settings'), settings);
      };
      return recordProject(t, fill, ['node', 'main.js']);
    };
    const { differences } = await ask('diff', (await record('dark')).file, (await record('')).file);
    const [{ kind, passing, failing, variables, inputs }] = differences;
    assert.deepEqual(
      [differences.length, kind, passing.line, failing.line],
      [1, 'branch', lineIn(BRANCH, 'full'), lineIn(BRANCH, 'empty')],
    );
    assert.deepEqual(variables, [{ name: 'text', passing: '"dark"', failing: '""' }]);
    assert.deepEqual(
      [inputs[0].what, inputs[0].passing, inputs[0].failing],
      ['a read', '4 bytes: dark', '0 bytes'],
    );
  });

  test('follows functions that an edit has moved, and leads with the branch that it changed', async (t) => {
    const source = (comment, comparison) => `${comment}
    const size = (list) => list.length;
    function fits(list) {
      if (size(list) ${comparison} 2) {
        return false; // refused
      }
      return list.every((each) => each > 0);
    }
    function check() {
      if (!fits([1, 2])) throw new Error('too long');
    }
    setTimeout(check);`;
    const edited = source('// A new\n// comment.', '>=');
    const green = await recordSource(t, source('', '>'));
    const red = join(green.folder, 'red.reprise');
    writeFiles(green.folder, { 'main.js': edited });
    await reprise(['record', '-o', red, '--', 'node', 'main.js'], { cwd: green.folder });
    const { stdout, stderr } = await reprise(['diff', green.file, red, '--json']);
    const [{ since, kind, failing }] = JSON.parse(stdout).differences;
    assert.deepEqual([since, kind, failing.line], ['call', 'branch', lineIn(edited, 'refused')]);
    assert.equal(stderr, 'reprise: main.js is not the same in the two runs\n');
  });

  test('points at randomness when the way is the same, and at nothing when nothing failed', async (t) => {
    const record = (status) =>
      recordSource(t, `(function roll() { require('assert').ok(Math.random() < 0.5); })();`, {
        until: (result) => result.status === status,
      });
    const [green, red] = [await record(0), await record(1)];
    const [{ kind, inputs }] = (await ask('diff', green.file, red.file)).differences;
    assert.deepEqual([kind, inputs[0].what], ['none', 'random numbers']);
    assert.match(
      (await reprise(['diff', green.file, green.file])).stdout,
      /^Both runs went the same way/,
    );
  });

  test('pairs reads rightly when only the passing run gets to a later one', async (t) => {
    const source = `const read = require('fs').readFileSync;
    require('assert').equal(read('settings', 'utf8'), 'dark');
    read('later', 'utf8');`;
    const record = (settings) =>
      recordProject(
        t,
        (folder) => writeFiles(folder, { 'main.js': source, settings, later: 'other' }),
        ['node', 'main.js'],
      );
    const [green, red] = [await record('dark'), await record('light')];
    const [{ kind, inputs }] = (await ask('diff', green.file, red.file)).differences;
    assert.deepEqual(
      [kind, inputs],
      ['none', [{ what: 'a read', passing: '4 bytes: dark', failing: '5 bytes: light' }]],
    );
  });

  test('names a read that came before the call that failed', async (t) => {
    const source = `const settings = require('fs').readFileSync('settings', 'utf8');
    setTimeout(() => { if (settings !== 'dark') throw new Error(settings); });`;
    const record = (settings) =>
      recordProject(t, (folder) => writeFiles(folder, { 'main.js': source, settings }), [
        'node',
        'main.js',
      ]);
    const [green, red] = [await record('dark'), await record('light')];
    const [{ inputs }] = (await ask('diff', green.file, red.file)).differences;
    assert.deepEqual(inputs, [
      { what: 'a read', passing: '4 bytes: dark', failing: '5 bytes: light' },
    ]);
  });

  test("finds the example's race", async () => {
    const { stdout } = await reprise([
      'diff',
      (await recordExample(0)).file,
      (await recordExample(1)).file,
    ]);
    assert.match(stdout, /which callback came next:\n {2}the passing run went on in quote /);
    // In a run that passes, the first quote may also come before the second click.
    assert.match(stdout, /grams: passing 400, failing 2000|failing run went on in .*spec.js:34/);
  });
});
