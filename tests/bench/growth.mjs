// Ten times the work must cost no more than ten times the time and the file, and no more memory.
import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { REPRISE } from '../e2e/support/command.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { watchPeak } from './measure.mjs';
import { workload } from './subjects.mjs';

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

export default {
  'calls-time': growth('stats.js', 4e6, 'ms', 'ms', 10),
  'calls-file': growth('stats.js', 4e6, 'file', 'MB', 10),
  'calls-memory': growth('stats.js', 4e6, 'peak', 'MB', 1.2),
  'processes-time': growth('brood.js', 200, 'ms', 'ms', 10),
  'processes-file': growth('brood.js', 200, 'file', 'MB', 10),
};
