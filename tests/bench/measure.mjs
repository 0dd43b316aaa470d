// Clocks, statistics and memory.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { descendantsOf } from '../e2e/support/travel.mjs';

/** Resolves to the milliseconds that `work` took. */
export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function percentile(samples, percent) {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * percent) / 100) - 1];
}

function pssOf(pid) {
  try {
    const rollup = readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8');
    return 1024 * Number(/^Pss:\s+(\d+) kB/m.exec(rollup)?.[1] ?? 0);
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return 0;
    throw error;
  }
}

/** The bytes that a process and all below it use. It throws if one ends while they are listed. */
export function pssOfTree(pid) {
  return [pid, ...descendantsOf(pid)].reduce((sum, each) => sum + pssOf(each), 0);
}

/** Resolves, when the child has ended, to the most that its tree was seen to use. */
export async function watchPeak(child, intervalMs = 100) {
  let peak = 0;
  while (child.exitCode === null && child.signalCode === null) {
    try {
      peak = Math.max(peak, pssOfTree(child.pid));
    } catch (error) {
      if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
    }
    await sleep(intervalMs);
  }
  return peak;
}
