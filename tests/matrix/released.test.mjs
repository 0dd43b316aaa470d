// What the first release recorded still opens. That release is built from this repository's history.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BUILD, ROOT, reprise, run } from '../e2e/support/command.mjs';
import { askForLines } from '../e2e/support/questions.mjs';
import { infoOf } from '../e2e/support/record.mjs';
import { OWN_RUNNER } from '../e2e/support/runners.mjs';
import { scratch } from '../e2e/support/scratch.mjs';

const RELEASE = 'a11e334';

function buildRelease() {
  const cwd = join(BUILD, `release-${RELEASE}`);
  if (!existsSync(cwd)) {
    mkdirSync(cwd);
    execFileSync('sh', ['-c', `git -C "$0" archive ${RELEASE} | tar x`, ROOT], { cwd });
    symlinkSync(join(ROOT, 'server/page/node_modules'), join(cwd, 'server/page/node_modules'));
    execFileSync('meson', ['setup', 'build', '-Dtests=false', '-Dwerror=false'], { cwd });
  }
  execFileSync('ninja', ['-C', 'build', 'reprise'], { cwd });
  return join(cwd, 'build/reprise');
}

test('a tape without marks replays, and gets its tests and failures from a replay', async (t) => {
  const cwd = scratch(t);
  writeFileSync(
    join(cwd, 'main.js'),
    `const { test } = require('node:test');
    test('adds', () => {});
    test('sums', () => {
      throw new Error('wrong total');
    });`,
  );
  const argv = [buildRelease(), 'record', '--no-search', '--', 'node', 'main.js'];
  assert.equal((await run(argv, { cwd, env: OWN_RUNNER })).status, 1);
  const file = join(cwd, 'run.reprise');
  assert.equal((await reprise(['verify', file])).status, 0);
  assert.deepEqual(
    (await askForLines('tests', file)).map(({ name, line, status }) => [name, line, status]),
    [
      ['adds', 2, 'passed'],
      ['sums', 3, 'failed'],
    ],
  );
  const [failure] = (await infoOf(file)).failures;
  assert.deepEqual([failure.test, failure.line], ['sums', 4]);
});
