// Ten times the work must cost no more than ten times the time and the file, and no more memory.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { REPRISE, reprise } from '../e2e/support/command.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { timed, watchPeak } from './measure.mjs';
import { workload } from './subjects.mjs';

const MOST_MEGABYTES = 32;

async function costOf(t, name, amount) {
  const file = join(scratch(t), 'run.reprise');
  const argv = ['record', '-o', file, '--', 'node', workload(name), String(amount)];
  const started = performance.now();
  const child = spawn(REPRISE, argv, { stdio: ['ignore', 'ignore', 'inherit'] });
  const peak = await watchPeak(child);
  if (child.exitCode !== 0) throw new Error(`${name} ended with ${child.exitCode}`);
  return { ms: performance.now() - started, file: statSync(file).size / 1e6, peak: peak / 2 ** 20 };
}

const growth = (name, amount, field, unit, factor) => async (t) => {
  const [small, large] = [await costOf(t, name, amount / 10), await costOf(t, name, amount)];
  return {
    measured: large[field],
    reference: small[field],
    against: 'a tenth',
    unit,
    target: `${factor}x`,
    limit: factor * small[field],
  };
};

/** The peak of the whole tree, reprise included, beside plain Node's. */
const extraMemory = (name, amount) => async (t) => {
  const plain = spawn('node', [workload(name), String(amount)], { stdio: 'ignore' });
  const reference = (await watchPeak(plain)) / 2 ** 20;
  const { peak } = await costOf(t, name, amount);
  return {
    measured: peak,
    reference,
    against: 'plain',
    unit: 'MB',
    target: `+ ${MOST_MEGABYTES} MB`,
    limit: reference + MOST_MEGABYTES,
  };
};

/** The first `info` of a run in which every Worker throws. */
async function searchMs(t, workers) {
  const file = join(scratch(t), 'run.reprise');
  const argv = ['node', workload('pool.js'), String(workers), 'throw'];
  await reprise(['record', '--no-search', '-o', file, '--', ...argv]);
  return timed(async () =>
    assert.match((await reprise(['info', file])).stdout, /, in .*pool\.js:/),
  );
}

async function searchGrowth(t) {
  const [reference, measured] = [await searchMs(t, 5), await searchMs(t, 50)];
  return { measured, reference, against: 'a tenth', target: '10x', limit: 10 * reference };
}

export default {
  'awaits-memory': extraMemory('awaits.js', 4e6),
  'read-memory': extraMemory('large-read.js', 500),
  'workers-time': growth('pool.js', 50, 'ms', 'ms', 10),
  'workers-search': searchGrowth,
  'calls-time': growth('stats.js', 4e6, 'ms', 'ms', 10),
  'calls-file': growth('stats.js', 4e6, 'file', 'MB', 10),
  'calls-memory': growth('stats.js', 4e6, 'peak', 'MB', 1.2),
  'processes-time': growth('brood.js', 200, 'ms', 'ms', 10),
  'processes-file': growth('brood.js', 200, 'file', 'MB', 10),
};
