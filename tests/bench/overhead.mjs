// What recording costs, beside the other ways of watching a run.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { REPRISE, run } from '../e2e/support/command.mjs';
import { infoOf } from '../e2e/support/record.mjs';
import { RUNNER_ARGV, runnerProject } from '../e2e/support/runners.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { percentile, timed, watchPeak } from './measure.mjs';
import { workload } from './subjects.mjs';

const MOST_MEGABYTES = 32;
const MOST_REPLAY = 1.6;
const FEWEST_PAIRS = 5;
const PAIRS_MS = 6000;
const ENV = { NODE_EXTRA_CA_CERTS: undefined, NODE_TEST_CONTEXT: undefined };

const SUITE = `const { it } = globalThis.it ? globalThis : process.mainModule.require('node:test');
for (let i = 0; i < 50; i++) {
  it('waits ' + i, async () => {
    await new Promise((resolve) => setTimeout(resolve, 1));
    JSON.parse(JSON.stringify(Array.from({ length: 1000 }, Math.random)));
  });
}`;

const script = (name) => () => ({ argv: ['node', workload(name)] });

const runner = (name) => (t) => {
  const cwd = scratch(t);
  runnerProject(SUITE)(cwd);
  return { argv: RUNNER_ARGV[name], cwd };
};

const WORK = {
  'type-check': [1.08, script('check.js')],
  'pool-hash': [1.15, script('keys.js')],
  'http-echo': [1.2, script('echo.js')],
  'stat-loop': [1.25, script('stats.js')],
  'start-up': [1.4, script('nothing.js')],
  workers: [1.15, script('workers.js')],
  ...Object.fromEntries(Object.keys(RUNNER_ARGV).map((name) => [name, [1.15, runner(name)]])),
};

// Each turns a command into the one that watches it, which may write to `out`.
const RIVALS = {
  inspect: ([node, ...rest]) => node === 'node' && [node, '--inspect=127.0.0.1:0', ...rest],
  coverage: (argv, out) => ['env', `NODE_V8_COVERAGE=${out}`, ...argv],
  strace: (argv, out) => ['strace', '-f', '-o', out, ...argv],
  rr: (argv, out) => ['rr', 'record', '-o', out, ...argv],
};

const recorder = (argv, out) => [REPRISE, 'record', '--no-search', '-o', out, '--', ...argv];

/** The median ratio of alternating pairs, and the plain time. It is NaN if the watcher fails. */
async function compare(watch, { argv, cwd }, out, fewest) {
  const [ratios, plains] = [[], []];
  for (let spent = 0; ratios.length < fewest || spent < (PAIRS_MS * fewest) / FEWEST_PAIRS;) {
    rmSync(out, { recursive: true, force: true });
    const results = [];
    const time = (each) =>
      timed(async () => results.push(await run(each, { cwd, env: ENV }).catch(() => ({}))));
    const [plain, watched] = [await time(argv), await time(watch(argv, out) || ['false'])];
    const [a, b] = results;
    if (a.status !== b.status || (a.status && !b.stderr.includes('the end'))) return { ratio: NaN };
    ratios.push(watched / plain);
    plains.push(plain);
    spent += plain + watched;
  }
  return { ratio: percentile(ratios, 50), plain: percentile(plains, 50) };
}

async function peakOf([program, ...args], cwd) {
  const env = { ...process.env, ...ENV };
  return (await watchPeak(spawn(program, args, { cwd, env, stdio: 'ignore' }), 5)) / 2 ** 20;
}

async function processorMs(argv, cwd) {
  const { stdout } = await run(['bash', '-c', '"$@" >&2; times', '-', ...argv], { cwd, env: ENV });
  const parts = [...stdout.matchAll(/(\d+)m([\d.]+)s/g)];
  return parts.reduce((sum, [, minutes, seconds]) => sum + 60_000 * minutes + 1000 * seconds, 0);
}

const WIDTHS = [12, 10, 9, 8, 9, 10, 8, 7, 10, 8, 9];
const printLine = (...cells) =>
  console.log(cells.map((cell, index) => cell.padEnd(WIDTHS[index] ?? 0)).join(''));
const times = (ratio) => (ratio ? `${ratio.toFixed(2)}x` : '-');

async function measure(t, name, target, work) {
  const out = join(scratch(t), 'out');
  const rivals = [];
  for (const watch of Object.values(RIVALS))
    rivals.push((await compare(watch, work, out, 1)).ratio);
  const { ratio, plain } = await compare(recorder, work, out, FEWEST_PAIRS);
  assert.ok(ratio, `${name} does not end as it does unrecorded`);

  const recording = recorder(work.argv, out);
  rmSync(out);
  const extra = (await peakOf(recording, work.cwd)) - (await peakOf(work.argv, work.cwd));
  const megabytes = extra / (await infoOf(out)).processes.length;
  rmSync(out);
  const recordedMs = await processorMs(recording, work.cwd);
  const replay = (await timed(() => run([REPRISE, 'replay', out]))) / recordedMs;
  assert.equal((await run([REPRISE, 'verify', out])).status, 0);

  const missed = [
    ratio > target && 'time',
    megabytes > MOST_MEGABYTES && 'memory',
    replay > MOST_REPLAY && 'replay',
  ].filter(Boolean);
  printLine(
    name,
    `${plain.toFixed(0)} ms`,
    ...[ratio, target, ...rivals].map(times),
    `${megabytes.toFixed(0)} MB`,
    times(replay),
    `${(statSync(out).size / 1e6).toFixed(1)} MB`,
    missed.join(', '),
  );
  return missed.length === 0;
}

export const OVERHEAD_ROWS = [...Object.keys(WORK), 'suite'];

/** The row `suite` is `npm test` in that folder. Resolves to whether every target was met. */
export async function measureOverhead(t, names, suite) {
  const heads = ['record', 'target', ...Object.keys(RIVALS), 'memory', 'replay', 'file', 'missed'];
  printLine('work', 'plain', ...heads);
  const own = suite && [1.15, () => ({ argv: ['npm', 'test'], cwd: suite })];
  let met = true;
  for (const name of names) {
    const [target, prepare] = WORK[name] ?? own ?? [];
    if (prepare) met = (await measure(t, name, target, prepare(t))) && met;
  }
  return met;
}
