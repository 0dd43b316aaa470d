// The GitHub Action.
import assert from 'node:assert/strict';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { REPRISE, ROOT, reprise, run } from './support/command.mjs';
import { eventually } from './support/eventually.mjs';
import { Job } from './support/github.mjs';
import { decrypt, makeKey } from './support/keys.mjs';
import { TOKEN, idOf, serveLibrary } from './support/library.mjs';
import {
  FAILS,
  HANGS,
  SECRET,
  assertRedacted,
  writeBrokenReprise,
  writeScript,
} from './support/recipes.mjs';
import { scratch } from './support/scratch.mjs';

const NEEDS_THE_SECRET = `const { DEPLOY_TOKEN } = process.env;
const hash = require('crypto').createHash('sha1').update(DEPLOY_TOKEN).digest('hex');
if (hash === process.env.EXPECTED) require('fs').statSync('.');
process.exit(1);`;

const recordingsUnder = (folder) =>
  readdirSync(folder, { recursive: true }).filter((path) => path.includes('.reprise'));

/** A job whose workspace has `source` as main.js. */
function jobWith(t, source, env) {
  const job = new Job(t, { env: { DEPLOY_TOKEN: SECRET, ...env } });
  writeFileSync(join(job.workspace, 'main.js'), source);
  return job;
}

function onlyArtifact(job) {
  const folders = Object.values(job.artifacts);
  assert.deepEqual(
    folders.map((folder) => readdirSync(folder)),
    [['run.reprise']],
    job.log,
  );
  return join(folders[0], 'run.reprise');
}

function assertOneWarning(job, pattern) {
  assert.equal(job.annotations('warning').length, 1, job.log);
  assert.match(job.annotations('warning')[0], pattern);
}

/** Puts a script first on the job's PATH. */
function replaceProgram(job, name, text) {
  writeScript(join(job.folder, 'bin', name), text);
  job.env.PATH = join(job.folder, 'bin') + delimiter + job.env.PATH;
}

/** Leaves the job no reprise but what the action builds, with `dev` as the script that does so. */
function buildWith(t, job, dev) {
  replaceProgram(job, 'reprise', 'exit 127');
  job.source = scratch(t);
  job.cache ??= scratch(t);
  cpSync(join(ROOT, 'action'), join(job.source, 'action'), { recursive: true });
  writeScript(join(job.source, 'dev'), dev);
}

const shell = 'bash reprise-record {0}';

test('the action uploads a failing run, and only without its secrets', async (t) => {
  const env = { CUSTOMER: 'customer-4711-0815', FIXTURE_KEY: 'made-up-for-the-test-1' };
  const job = jobWith(t, FAILS, env);
  const { file, link } = await job.use({
    run: 'node main.js',
    secrets: 'UNSET,\nCUSTOMER',
    'not-secrets': 'FIXTURE_KEY',
  });
  assert.ok(job.failed);
  assert.ok(job.log.includes(`the token is ${SECRET}`), job.log);
  assert.match(job.log, /^::error (file=main\.js,line=3,)?title=reprise::failed: .*out of stock/m);

  const artifact = onlyArtifact(job);
  const { status, stdout } = await assertRedacted(artifact, /^the token is/, ['FIXTURE_KEY']);
  assert.equal(status, 1);
  assert.ok(!stdout.includes(env.CUSTOMER) && stdout.includes(env.FIXTURE_KEY), stdout);
  const left = recordingsUnder(job.folder).map((path) => join(job.folder, path));
  assert.deepEqual([left, link], [[file], '']);
  const [name] = Object.keys(job.artifacts);
  assert.match(job.summary, new RegExp(`out of stock[^]*gh run download 17 .* --name ${name}\n`));
});

test('the action uploads nothing after a pass', async (t) => {
  const job = jobWith(t, '');
  mkdirSync(join(job.workspace, 'web'));
  const outputs = await job.use({
    run: `node -p "'in ' + path.basename(process.cwd())"`,
    'working-directory': 'web',
    'until-fail': '2',
    chaos: '7',
    'max-size': '100MB',
  });
  assert.equal(job.failed, false, job.log);
  assert.match(job.log, /run 2 of 2, with --chaos=8/);
  assert.match(job.log, /^in web$/m);
  assert.deepEqual([job.artifacts, outputs, job.summary], [{}, { file: '', link: '' }, '']);
  assert.deepEqual(recordingsUnder(job.folder), []);
});

test('the action keeps the run of a job that is cancelled', async (t) => {
  const job = jobWith(t, HANGS);
  await job.use({ run: 'node main.js' }, async (step) => {
    await step.expect('stdout', /waiting/);
    step.child.kill('SIGINT');
  });
  assert.ok(job.failed);
  await assertRedacted(onlyArtifact(job), /^waiting with/);
});

test('the action keeps a run that hangs, with its Node', async (t) => {
  const job = jobWith(t, HANGS);
  await job.use({ run: 'node main.js', timeout: '3s', pack: 'true' });
  const { stdout } = await reprise(['info', '--json', onlyArtifact(job)]);
  assert.equal(JSON.parse(stdout).status, 124);
  assert.ok(statSync(onlyArtifact(job)).size > statSync(process.execPath).size / 4);
});

for (const [what, inputs, name] of [
  ['the run', {}, 'run.reprise'],
  ['one of the runs', { 'until-fail': '2', jobs: '2' }, 'run.reprise.run-1'],
]) {
  test(`the action keeps ${what} of a step that is killed`, async (t) => {
    const job = jobWith(t, HANGS);
    await job.use({ run: 'node main.js', ...inputs }, async (step) => {
      await eventually(async () => {
        const path = recordingsUnder(job.temporary).find((it) => it.endsWith(name));
        assert.match((await reprise(['replay', join(job.temporary, path)])).stdout, /waiting/);
      });
      process.kill(-step.child.pid, 'SIGKILL');
    });
    await assertRedacted(onlyArtifact(job), /^waiting with/);
  });
}

test('the action warns of a run that depended on a secret, and uploads its start', async (t) => {
  const EXPECTED = (await run(['sha1sum'], { input: SECRET })).stdout.slice(0, 40);
  const job = jobWith(t, `console.log('begun');${NEEDS_THE_SECRET}`, { EXPECTED });
  await job.use({ run: 'node main.js' });
  assert.match(job.log, /^::warning title=reprise::.*replays only in part/m);
  await assertRedacted(onlyArtifact(job), /^begun/);
});

test('the action sends nothing anywhere if it cannot redact, and still passes', async (t) => {
  const library = await serveLibrary(t);
  const job = jobWith(t, '', { no_proxy: '*' });
  const inputs = { run: 'node main.js', keep: 'always', secrets: 'A=b' };
  await job.use({ ...inputs, library: library.url, token: TOKEN });
  assertOneWarning(job, /could not be redacted/);
  assert.deepEqual([job.failed, job.artifacts, library.files('recordings')], [false, {}, []]);
  assert.deepEqual(recordingsUnder(job.folder), []);
});

test('the action pushes the redacted run to a library, and links to it', async (t) => {
  const library = await serveLibrary(t);
  const job = jobWith(t, FAILS, { no_proxy: '*' });
  const inputs = { run: 'env; node main.js', library: library.url, token: TOKEN };
  const { link } = await job.use(inputs);
  assert.ok(link.startsWith(library.url), job.log);
  assert.ok(job.summary.includes(`(<${link}>)`), job.summary);
  assert.ok(!job.log.includes(TOKEN), 'the recorded command was given the token');
  assert.doesNotMatch(job.log, /^REPRISE_ACTION_/m);

  const recordings = await library.list({ project: 'shop/cart' });
  assert.deepEqual(
    recordings.map(({ id }) => id),
    [idOf(link)],
  );
  const pushed = join(scratch(t), 'pushed.reprise');
  writeFileSync(pushed, await library.download(idOf(link)));
  await assertRedacted(pushed, /^the token is/);
});

test('a job without the token, as for a fork, passes and has its artifact', async (t) => {
  const library = await serveLibrary(t);
  const job = jobWith(t, '', { no_proxy: '*' });
  const inputs = { run: 'node main.js', keep: 'always', name: 'mine', library: library.url };
  const { link } = await job.use(inputs);
  assert.match(job.log, /^::warning title=reprise::the recording was not pushed/m);
  assert.deepEqual([job.failed, link, Object.keys(job.artifacts)], [false, '', ['mine']]);
});

test('a repository that may be public gets a plain artifact only if it asks', async (t) => {
  const inputs = { run: 'node main.js', keep: 'always', strict: 'true' };
  for (const event of [{ repository: { private: false } }, { schedule: '0 0 * * *' }]) {
    const job = Object.assign(jobWith(t, ''), { event });
    await job.use(inputs);
    await job.use({ mode: 'upload' });
    assertOneWarning(job, /may be public.*recipients.*unencrypted: true/);
    assert.deepEqual([job.failed, job.artifacts], [false, {}]);
    assert.match(job.summary, /There is no artifact/);
  }
  const job = Object.assign(jobWith(t, ''), { event: { repository: { private: false } } });
  await job.use({ run: 'node main.js' });
  await job.use({ ...inputs, unencrypted: 'true' });
  onlyArtifact(job);
  assert.deepEqual(job.annotations('warning'), []);
});

test('the action encrypts its artifact, and the command in its summary opens that', async (t) => {
  const [ann, bob, library] = await Promise.all([makeKey(t), makeKey(t, 'ssh'), serveLibrary(t)]);
  const job = jobWith(t, FAILS, { no_proxy: '*' });
  job.event.repository.private = false;
  cpSync(ann.recipientsFile, join(job.workspace, 'the team'));
  const { file, link } = await job.use({
    run: 'node main.js',
    recipients: `# Bob\n${bob.recipient}\n`,
    'recipients-file': 'the team',
    library: library.url,
    token: TOKEN,
  });
  assert.deepEqual(job.annotations('warning'), []);
  await assertRedacted(await decrypt(t, onlyArtifact(job), ann), /^the token is/);
  await assertRedacted(library.pathOf(idOf(link)), /^the token is/);
  await decrypt(t, file, bob);
  assert.deepEqual(recordingsUnder(job.folder), [relative(job.folder, file)]);

  assert.equal(job.summary.match(/reprise debug/g).length, 1, job.summary);
  const HOME = scratch(t);
  cpSync(bob.identity, join(HOME, '.ssh/id_ed25519'));
  const command = /^reprise debug .*/m
    .exec(job.summary)[0]
    .replace(/debug (.*) --open/, 'verify $1');
  const options = { cwd: dirname(onlyArtifact(job)), env: { HOME, PATH: job.env.PATH } };
  const { status, stderr } = await run(['bash', '-c', command], options);
  assert.equal(status, 0, stderr);
});

test('if it cannot encrypt, the action says so first, and gives out no plain file', async (t) => {
  const { identity, recipient } = await makeKey(t);
  for (const [inputs, warning, age] of [
    [{ recipients: readFileSync(identity, 'utf8') }, /cannot use the recipients/],
    [{ 'recipients-file': 'absent', strict: 'true' }, /cannot use the recipients/],
    [{ recipients: recipient, unencrypted: 'true' }, /needs the program age/, 'exit 127'],
  ]) {
    const job = jobWith(t, 'console.log("the job ran")');
    if (age) replaceProgram(job, 'age', age);
    const { file } = await job.use({ run: 'node main.js', keep: 'always', ...inputs });
    assertOneWarning(job, warning);
    assert.match(job.log, /::warning[^]*the job ran/);
    assert.doesNotMatch(job.log, /AGE-SECRET-KEY/);
    const found = [job.failed, job.artifacts, file, recordingsUnder(job.folder)];
    assert.deepEqual(found, ['strict' in inputs, {}, '', []], job.log);
  }
});

test('the action refuses a wrong input before it runs the command', async (t) => {
  for (const [inputs, complaint] of [
    [{ run: ' \n' }, /the input run is empty/],
    [{ pack: 'yes' }, /pack must be true or false/],
    [{ unencrypted: 'yes' }, /unencrypted must be true or false/],
    [{ mode: 'setup', run: '', recipients: 'age1' }, /belong to the step with mode: upload/],
    [{ keep: 'never' }, /--keep takes always, failed or flaky/],
    [{ name: 'a/b' }, /the name of an artifact cannot have/],
    [{ mode: 'record' }, /mode must be setup, upload or run/],
    [{ mode: 'setup' }, /mode: setup runs no command/],
    [{ mode: 'setup', run: '', name: 'mine' }, /belong to the step with mode: upload/],
    [{ mode: 'upload', run: '', keep: 'flaky' }, /belong to the step with mode: setup/],
  ]) {
    const job = jobWith(t, '');
    await job.use({ run: 'touch ran', ...inputs });
    assert.match(job.log, complaint);
    assert.deepEqual([job.failed, existsSync(join(job.workspace, 'ran'))], [true, false]);
  }
});

test("the action records a job's own steps, and uploads those that failed", async (t) => {
  const job = jobWith(t, FAILS, { CUSTOMER: 'customer-4711-0815' });
  mkdirSync(join(job.workspace, 'web'));
  await job.use({ mode: 'setup', secrets: 'CUSTOMER' });
  const statuses = [
    await job.run({ shell, run: 'false | node -p 1' }),
    await job.run({ shell, run: 'node ../main.js; echo went on', 'working-directory': 'web' }),
    await job.run({ shell: 'bash reprise-record -o pipefail {0}', run: '(exit 3) | node -p 2' }),
  ];
  assert.deepEqual(statuses, [0, 1, 3], job.log);
  const { file } = await job.use({ mode: 'upload' });
  await job.use({ mode: 'upload' });

  const [folder, ...others] = Object.values(job.artifacts);
  assert.deepEqual([readdirSync(folder).sort(), others], [['run-2.reprise', 'run.reprise'], []]);
  const { stdout } = await assertRedacted(file, /^the token is/);
  assert.ok(!stdout.includes('customer-4711-0815'), stdout);
  assert.deepEqual(readdirSync(job.workspace, { recursive: true }).sort(), ['main.js', 'web']);
});

test('a step with mode: upload keeps the run of an action that timed out', async (t) => {
  const job = jobWith(t, HANGS.replace('DEPLOY_TOKEN', 'CUSTOMER'), {
    CUSTOMER: SECRET,
    DEPLOY_TOKEN: '',
  });
  await job.use({ run: 'node main.js', secrets: 'CUSTOMER' }, async (step) => {
    await step.expect('stdout', /waiting/);
    step.child.kill('SIGINT');
    return 'timed out';
  });
  assert.deepEqual(job.artifacts, {});
  await job.use({ mode: 'upload' });
  await assertRedacted(onlyArtifact(job), /^waiting with/);
});

for (const [what, spoil, warning] of [
  ['on macOS', (t, job) => replaceProgram(job, 'uname', 'echo Darwin arm64'), /is Darwin arm64/],
  ['if the build fails', (t, job) => buildWith(t, job, 'exit 1'), /could not be built/],
  ['with no folder to write in', (t, job) => (job.env.RUNNER_TEMP = '/dev/null'), /cannot write/],
]) {
  test(`the action runs the command ${what}, with one warning`, async (t) => {
    const job = jobWith(t, '', { state: 'of the job', text: 'too' });
    spoil(t, job);
    const step = { shell, run: 'echo "ran $state $text"; exit $WANTED' };
    for (const [inputs, WANTED, status] of [
      [{}, '0', 0],
      [{}, '3', 3],
      [{ strict: 'true' }, '0', 125],
    ]) {
      Object.assign(job, { log: '', failed: false }).env.WANTED = WANTED;
      await job.use({ run: step.run, ...inputs });
      assert.match(job.log, /^ran of the job too$/m);
      assert.deepEqual([job.status, job.failed], [status, status !== 0], job.log);
      if (!inputs.strict) assertOneWarning(job, warning);
    }

    Object.assign(job, { log: '', failed: false });
    await job.use({ mode: 'setup' });
    await job.run(step);
    await job.use({ mode: 'upload' });
    assert.match(job.log, /^ran of the job too$/m);
    assertOneWarning(job, warning);
    assert.equal(job.failed, false, job.log);
  });
}

test('the action builds outside its own folder, and does without a cache that fails', async (t) => {
  const job = jobWith(t, FAILS);
  buildWith(t, job, `touch "$0.ran" && mkdir -p "$2/bin" && ln -s '${REPRISE}' "$2/bin/reprise"`);
  job.broken = ['actions/cache/restore', 'actions/cache/save'];
  await job.use({ run: 'node main.js', keep: 'always' });
  onlyArtifact(job);
  assert.deepEqual(readdirSync(job.source).sort(), ['action', 'dev']);
});

test('the build takes the headers of another JDK if the one on PATH is too old', async (t) => {
  const jdkWith = (constant) => {
    const jdk = scratch(t);
    writeScript(join(jdk, 'bin/javac'), '');
    writeScript(join(jdk, 'include/classfile_constants.h'), constant);
    return jdk;
  };
  const [old, recent] = [jdkWith('JVM_CONSTANT_InvokeDynamic'), jdkWith('JVM_CONSTANT_Dynamic')];
  const env = { PATH: join(old, 'bin') + delimiter + process.env.PATH, JAVA_HOME: recent };
  const { stdout } = await run([join(ROOT, 'recorder/jvm/find-jdk.sh')], { env });
  assert.equal(stdout, `${recent}\n`);
});

test('the action passes over a reprise that does not start', async (t) => {
  const job = jobWith(t, FAILS);
  writeBrokenReprise(join(job.workspace, 'node_modules/.bin/reprise'), '--version');
  await job.use({ run: 'node main.js' });
  onlyArtifact(job);
});

test('an upload, a redact or a push that fails only fails an action that is strict', async (t) => {
  const program = (job) => join(job.workspace, 'node_modules/.bin/reprise');
  for (const [spoil, text, inputs] of [
    [(job) => job.broken.push('actions/upload-artifact'), /artifact was not uploaded/],
    [(job) => writeBrokenReprise(program(job), 'redact'), /could not be redacted/],
    [(job) => writeBrokenReprise(program(job), 'push'), /not pushed/, { library: 'unused' }],
  ]) {
    for (const [strict, level] of [
      ['false', 'warning'],
      ['true', 'error'],
    ]) {
      const job = jobWith(t, '');
      spoil(job);
      await job.use({ run: 'node main.js', keep: 'always', strict, ...inputs });
      assert.match(job.annotations(level).join(), text);
      assert.equal(String(job.failed), strict, job.log);
    }
  }
});

test('with artifact: false, the redacted file is left for the job to keep', async (t) => {
  const job = jobWith(t, '');
  const { file } = await job.use({ run: 'node main.js', keep: 'always', artifact: 'false' });
  assert.deepEqual([existsSync(file), job.artifacts, job.annotations('warning')], [true, {}, []]);
});

test('a command that starts no Node passes, unless the action is strict', async (t) => {
  for (const strict of ['false', 'true']) {
    const job = jobWith(t, '');
    await job.use({ run: 'touch ran', strict });
    assert.ok(existsSync(join(job.workspace, 'ran')));
    assert.equal(String(job.failed), strict, job.log);
  }
});

test("the action warns that the workflow's default directory is not its own", async (t) => {
  const defaults = (indent, folder) =>
    `defaults:\n  run:\n    working-directory: ${folder}`.replace(/^/gm, ' '.repeat(indent));
  for (const [workflow, inputs, named] of [
    [`${defaults(0, 'web # why')}\njobs:\n  test:\n    steps:`, {}, ['web']],
    [`${defaults(0, 'web')}\njobs:\n  test:\n${defaults(4, "'api'")}`, {}, ['api']],
    [`${defaults(0, 'web')}\njobs:\n  test:\n    steps:`, { 'working-directory': '.' }, []],
    [`jobs:\n  lint:\n${defaults(4, 'web')}\n  test:\n    steps:`, {}, []],
  ]) {
    const job = jobWith(t, '');
    mkdirSync(join(job.workspace, '.github/workflows'), { recursive: true });
    writeFileSync(join(job.workspace, '.github/workflows/test.yml'), workflow);
    await job.use({ run: 'true', ...inputs });
    const folders = job.log.matchAll(/defaults\.run\.working-directory \((.*?)\)/g);
    assert.deepEqual(
      [...folders].map((match) => match[1]),
      named,
      workflow,
    );
  }
});
