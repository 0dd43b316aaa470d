// A Maven build with the latest JaCoCo and Mockito, which come from Maven Central. JAVA_HOME
// chooses the JDK.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

// A build may download much, and the limit on a wait is read when these modules load.
process.env.REPRISE_PATIENCE_MS ??= String(15 * 60_000);
const { reprise } = await import('../e2e/support/command.mjs');
const { connectEditor } = await import('../e2e/support/editor.mjs');
const { ask, askForLines, lineIn } = await import('../e2e/support/questions.mjs');
const { scratch } = await import('../e2e/support/scratch.mjs');
const { serve } = await import('../e2e/support/server.mjs');

const PROJECT = join(import.meta.dirname, 'mocks');
const [RATES, TEST] = ['src/main/java/shop/Rates.java', 'src/test/java/shop/RatesTest.java'];
const line = (file, mark) => lineIn(readFileSync(join(PROJECT, file), 'utf8'), mark);

const JACOCO = 'org.jacoco:jacoco-maven-plugin';
const GOALS = [`${JACOCO}:prepare-agent`, 'test', `${JACOCO}:report`];
const MAVEN = ['mvn', '-B', '-q', '-Dmaven.test.failure.ignore', ...GOALS];

function copyProject(t) {
  const cwd = scratch(t);
  cpSync(PROJECT, cwd, { recursive: true });
  return cwd;
}

const reportIn = (folder) =>
  readFileSync(join(folder, 'target/site/jacoco/jacoco.xml'), 'utf8').replace(
    /<sessioninfo .*?>/g,
    '',
  );

test('Maven with JaCoCo, and Mockito attaching itself', async (t) => {
  const [plain, cwd] = [copyProject(t), copyProject(t)];
  const unrecorded = spawnSync(MAVEN[0], MAVEN.slice(1), { cwd: plain, encoding: 'utf8' });
  assert.equal(unrecorded.status, 0, unrecorded.stdout);
  const file = join(cwd, 'run.reprise');
  const recorded = await reprise(['record', '--strict', '-o', file, '--', ...MAVEN], { cwd });
  assert.equal(recorded.status, 0, recorded.stderr);
  const log = async (mark, expression) =>
    (await askForLines('log', file, '--at', `${RATES}:${line(RATES, mark)}`, expression)).map(
      ({ value }) => value,
    );

  await t.test('has the same report, and verifies', async () => {
    assert.match(reportIn(plain), /<counter type="LINE" missed="0" covered="[1-9]/);
    assert.equal(reportIn(cwd), reportIn(plain));
    const verified = await reprise(['verify', file]);
    assert.equal(verified.status, 0, verified.stderr);
  });

  await t.test("hits a mocked class's lines only when they run", async () => {
    assert.deepEqual(await log('first', 'country'), ['uk', 'far']);
    assert.deepEqual(await log('currency', '1'), [1]);
  });

  await t.test('tells an inline mock from a spy and from a real object', async () => {
    const at = `${TEST}:${line(TEST, 'shows')}`;
    const { stdout } = await reprise(['log', file, '--at', at, 'mocked, spied, Instant.EPOCH']);
    assert.match(stdout, /mock\(Instant\) \{\}, 1970-01-01T00:01:00Z, 1970-01-01T00:00:00Z/);
  });

  await t.test('blames the condition that skipped a call for a failed verify', async () => {
    const { steps, cause } = await ask('why', file, '--test', 'verifies');
    assert.equal(steps[cause - 1].line, line(TEST, 'skips'));
  });

  await t.test('opens at the failed line, and steps into code with probes', async (t) => {
    const [frame] = (await ask('stack', file)).threads[0].frames;
    assert.deepEqual([frame.function, frame.line], ['shop.RatesTest.spies', line(TEST, 'fails')]);
    const editor = await connectEditor(await serve(t, file));
    await editor.begin();
    await editor.breakAt({ path: join(cwd, RATES) }, { line: line(RATES, 'calls') });
    await editor.move('reverseContinue');
    assert.equal(await editor.value('sum'), '300');
    await editor.move('reverseContinue');
    assert.deepEqual(
      await editor.trail('stepIn', 'next', 'stepBack'),
      ['first', 'returns', 'first'].map((mark) => line(RATES, mark)),
    );
    assert.equal(await editor.value('country'), '"uk"');
  });
});

function runnerIn(cwd) {
  return (command, ...args) => execFileSync(command, args, { cwd, stdio: 'pipe' });
}

/** Gives the option that starts the agent. */
function fetchOldJacoco(cwd, includes) {
  const artifact = '-Dartifact=org.jacoco:org.jacoco.agent:0.8.8:jar:runtime';
  runnerIn(cwd)('mvn', '-B', '-q', 'dependency:copy', artifact, '-DoutputDirectory=.');
  return `-javaagent:org.jacoco.agent-0.8.8-runtime.jar=includes=${includes}`;
}

// Before 0.8.9, a method's parameters are out of scope in the code that JaCoCo puts in front.
test("a trace has the arguments under an old JaCoCo, and none of JaCoCo's calls", async (t) => {
  const cwd = copyProject(t);
  const run = runnerIn(cwd);
  const agent = fetchOldJacoco(cwd, 'Main:shop.*');
  writeFileSync(
    join(cwd, 'Main.java'),
    'class Main { public static void main(String[] args) { new shop.Rates().rate("far"); } }',
  );
  run('javac', '-g', '--release', '17', '-d', '.', 'Main.java', RATES);
  await reprise(['record', '-o', 'run.reprise', '--', 'java', agent, 'Main'], { cwd });
  const { stdout } = await reprise(['trace', 'run.reprise'], { cwd });
  assert.match(stdout, /shop\.Rates\.rate\("far"\) returned 30/);
  assert.doesNotMatch(stdout, /jacoco/);
});

const WAYS = `class Ways {
  static int sum;
  static void add(int i, boolean bad) {
    if (i > 0 && i < 5) sum++;
    sum += i == 1 ? 2 : 3;
    for (int j = 0; j < 2; j++) for (int k = 0; k < 2; k++) sum += k > 0 ? j : 0;
    int n = 0;
    while (true) { if (++n == 1) continue; if (n > 2) break; }
    do n--; while (n > 0);
    if (i == 0) return;
    if (bad && i == 2) // parts
      sum += 100;
    sum++; // skips
  }
  public static void main(String[] args) {
    for (int i = 0; i < 3; i++) add(i, Boolean.parseBoolean(args[0]));
    if (sum > 100) throw new AssertionError();
  }
}`;

test("diff takes neither JaCoCo's probes nor the ticks of --chaos for a branch", async (t) => {
  const cwd = copyProject(t);
  const agent = fetchOldJacoco(cwd, 'Ways');
  writeFileSync(join(cwd, 'Ways.java'), WAYS);
  runnerIn(cwd)('javac', '-g', '--release', '17', 'Ways.java');
  const record = async (name, ...args) => {
    await reprise(['record', '-o', name, ...args], { cwd });
    return join(cwd, name);
  };
  const bad = await record('bad.reprise', '--chaos', '--', 'java', agent, 'Ways', 'true');
  for (const good of [
    await record('plain.reprise', '--', 'java', 'Ways', 'false'),
    await record('covered.reprise', '--', 'java', agent, 'Ways', 'false'),
  ]) {
    const [{ passing, failing }] = (await ask('diff', good, bad)).differences;
    assert.deepEqual([passing.line, failing.line], [lineIn(WAYS, 'skips'), lineIn(WAYS, 'parts')]);
  }
});
