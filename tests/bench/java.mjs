// What recording a JVM costs.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { REPRISE, ROOT, run } from '../e2e/support/command.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { percentile, timed } from './measure.mjs';
import { workload } from './subjects.mjs';

const CLASS_PATH = ['-cp', '.:/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar'];
const PAIRS = 7;

const costOf = (source, args, most) => async (t) => {
  const cwd = scratch(t);
  execFileSync('javac', [...CLASS_PATH, '-d', cwd, source]);
  const argv = ['java', ...CLASS_PATH, ...args];
  const recording = [REPRISE, 'record', '--force', '--no-search', '--', ...argv];
  const [plain, recorded] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    plain.push(await timed(() => run(argv, { cwd })));
    recorded.push(await timed(() => run(recording, { cwd })));
  }
  execFileSync(REPRISE, ['verify', 'run.reprise'], { cwd });
  const [reference, measured] = [plain, recorded].map((times) => percentile(times, 50));
  return { measured, reference, against: 'plain', target: `${most}x`, limit: most * reference };
};

export default {
  'java-junit': costOf(
    join(ROOT, 'tests/e2e/java/TillTest.java'),
    ['org.junit.runner.JUnitCore', 'TillTest'],
    1.3,
  ),
  'java-compute': costOf(workload('Sieve.java'), ['Sieve'], 1.5),
};
