// What it costs to put tests on the tape, and to list them.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { reprise, run } from '../e2e/support/command.mjs';
import { askForLines } from '../e2e/support/questions.mjs';
import { RUNNER_ARGV, runnerProject } from '../e2e/support/runners.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { percentile, timed } from './measure.mjs';

const PAIRS = 15;

// A Node without this symbol is recorded as usual, but gets no probes.
const NEEDED_BY_PROBES = '_ZN2v88internal5Debug16RemoveBreakpointEi';

const trivialTests = (count) => `
const { it } = globalThis.it ? globalThis : process.mainModule.require('node:test');
for (let i = 0; i < ${count}; i++) it('is trivial ' + i, () => {});`;

/** Resolves to a function that records the runner on a copy of Node, and gives the file. */
async function recorderOn(t, cwd, runner, ...edits) {
  const folder = scratch(t);
  const [node, file] = [join(folder, 'node'), join(folder, 'run.reprise')];
  assert.equal((await run(['objcopy', ...edits, process.execPath, node])).status, 0);
  const env = { XDG_CACHE_HOME: folder, NODE_EXTRA_CA_CERTS: undefined };
  const argv = ['record', '--force', '-o', file, '--', node, ...RUNNER_ARGV[runner].slice(1)];
  return async () => {
    const { status, stderr } = await reprise(argv, { cwd, env });
    assert.equal(status, 0, stderr);
    return file;
  };
}

async function timeProbes(t, runner) {
  const cwd = scratch(t);
  runnerProject(trivialTests(1000))(cwd);
  const probed = await recorderOn(t, cwd, runner);
  const plain = await recorderOn(t, cwd, runner, `--strip-symbol=${NEEDED_BY_PROBES}`);
  assert.equal((await askForLines('tests', await probed())).length, 1000);
  assert.equal((await askForLines('tests', await plain())).length, 0);
  const [ratios, plains] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    plains.push(await timed(plain));
    ratios.push((await timed(probed)) / plains.at(-1));
  }
  const reference = percentile(plains, 50);
  const measured = reference * percentile(ratios, 50);
  return { measured, reference, against: 'no probes', limit: 1.05 * reference, target: '1.05x' };
}

export default {
  ...Object.fromEntries(
    Object.keys(RUNNER_ARGV).map((runner) => [`probes-${runner}`, (t) => timeProbes(t, runner)]),
  ),

  async 'list-tests'(t) {
    const cwd = scratch(t);
    runnerProject(trivialTests(20_000))(cwd);
    const record = await recorderOn(t, cwd, 'mocha');
    let file, listed;
    const reference = await timed(async () => (file = await record()));
    const measured = await timed(async () => (listed = await reprise(['tests', file, '--json'])));
    assert.equal(listed.stdout.trim().split('\n').length, 20_000);
    return { measured, reference, against: 'run', limit: 1000, target: '1 s' };
  },
};
