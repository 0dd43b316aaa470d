// What recording a JVM costs, and going back in it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../e2e/support/cdp.mjs';
import { REPRISE, ROOT, reprise, run } from '../e2e/support/command.mjs';
import { unpackJUnit } from '../e2e/support/java.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { serve } from '../e2e/support/server.mjs';
import { percentile, timed } from './measure.mjs';
import { workload } from './subjects.mjs';

const CLASS_PATH = ['-cp', '.:/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar'];
const PAIRS = 7;
const STEPS = 21;

const SUITE_ARTIFACTS = [
  'org.apache.commons:commons-lang3:3.12.0',
  'org.apache.commons:commons-lang3:3.12.0:jar:tests',
  'org.junit.platform:junit-platform-console-standalone:1.10.2',
];

// These 1,730 tests need no other library, and hardly sleep.
const SUITE_CLASSES = [
  'StringUtils.*|ArrayUtils.*|WordUtils|Str[A-Z].*|Fraction|NumberUtils',
  '.*Builder|Mutable.*|.*Pair|.*Triple|.*Initializer',
].join('|');

async function compare(argv, { cwd, flags = [], most }) {
  const recording = [REPRISE, 'record', '--force', '--no-search', ...flags, '--', ...argv];
  const [plain, recorded] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    plain.push(await timed(() => run(argv, { cwd })));
    recorded.push(await timed(() => run(recording, { cwd })));
  }
  execFileSync(REPRISE, ['verify', 'run.reprise'], { cwd });
  const [reference, measured] = [plain, recorded].map((times) => percentile(times, 50));
  return { measured, reference, against: 'plain', target: `${most}x`, limit: most * reference };
}

const costOf = (source, args, most) => (t) => {
  const cwd = scratch(t);
  execFileSync('javac', [...CLASS_PATH, '-d', cwd, source]);
  return compare(['java', ...CLASS_PATH, ...args], { cwd, most });
};

// A part of Apache Commons Lang's own suite, under JUnit 5's console launcher.
const costOfSuite = (flags, most) => async (t) => {
  const cwd = scratch(t);
  for (const artifact of SUITE_ARTIFACTS) {
    const options = [`-Dartifact=${artifact}`, '-DoutputDirectory=lib'];
    execFileSync('mvn', ['-B', '-q', 'dependency:copy', ...options], { cwd, stdio: 'pipe' });
  }
  const argv = [
    'java',
    ...['lang', 'util'].map((name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`),
    ...['-cp', 'lib/*', 'org.junit.platform.console.ConsoleLauncher', 'execute'],
    ...['--details=summary', '--scan-classpath=lib/commons-lang3-3.12.0-tests.jar'],
    `--include-classname=.*\\.(${SUITE_CLASSES})Test`,
  ];
  const result = await compare(argv, { cwd, flags, most });
  const { stdout } = await reprise(['tests', 'run.reprise'], { cwd });
  assert.match(stdout, /^17\d\d tests/m);
  return result;
};

// Both runs are recorded. In the reference, JUnit has been altered so that the hooks do not fit it.
async function costOfHooks(t) {
  const cwd = scratch(t);
  const suites = Array.from({ length: 10 }, (_, number) => `Trivial${number}`);
  const methods = Array.from({ length: 100 }, (_, n) => `@org.junit.Test public void t${n}() {}`);
  for (const suite of suites)
    writeFileSync(join(cwd, `${suite}.java`), `public class ${suite} {${methods.join('\n')}}`);
  execFileSync('javac', [...CLASS_PATH, ...suites.map((suite) => `${suite}.java`)], { cwd });
  const sides = ['RunNotifies', 'RunNotifier'].map((notifier) => ({
    argv: [
      'java',
      '-cp',
      `.:${unpackJUnit(scratch(t), notifier)}`,
      'org.junit.runner.JUnitCore',
      ...suites,
    ],
    times: [],
  }));
  for (let pair = 0; pair < 3 * PAIRS; pair++)
    for (const { argv, times } of sides)
      times.push(await timed(() => reprise(['record', '--force', '--', ...argv], { cwd })));
  assert.match((await reprise(['tests', 'run.reprise'], { cwd })).stdout, /^1000 tests/m);
  const [reference, measured] = sides.map(({ times }) => percentile(times, 50));
  return { measured, reference, against: 'no hooks', target: '1.05x', limit: 1.05 * reference };
}

// The steps start at the end of the run, and lead into its hot loop.
async function stepBack(t) {
  const cwd = scratch(t);
  execFileSync('javac', ['-g', '-d', cwd, workload('Orders.java')]);
  cpSync(workload('Orders.java'), join(cwd, 'Orders.java'));
  await reprise(['record', '--no-search', '--', 'java', 'Orders'], { cwd });
  const file = join(cwd, 'run.reprise');
  const reference = await timed(() => reprise(['replay', file]));
  const client = await connect(t, (await serve(t, file, ['--at', 'end'])).url);
  await client.begin();
  const samples = [];
  while (samples.length < STEPS)
    samples.push(await timed(() => client.move('TimeTravel.stepBack')));
  return {
    measured: percentile(samples, 50),
    reference,
    against: 'whole replay',
    target: '0.1x',
    limit: reference / 10,
  };
}

export default {
  'java-junit': costOf(
    join(ROOT, 'tests/e2e/java/TillTest.java'),
    ['org.junit.runner.JUnitCore', 'TillTest'],
    1.3,
  ),
  'java-suite': costOfSuite([], 1.2),
  'java-suite-chaos': costOfSuite(['--chaos'], 2),
  'java-hooks': costOfHooks,
  'java-orders': costOf(workload('Orders.java'), ['Orders'], 1.5),
  'java-matrix': costOf(workload('Matrix.java'), ['Matrix'], 1.5),
  'java-sieve': costOf(workload('Sieve.java'), ['Sieve'], 1.5),
  'java-step': stepBack,
};
