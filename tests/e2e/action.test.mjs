// The GitHub Action, and the script that does its job for other kinds of CI.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { BUILD, ROOT, reprise, run, start } from './support/command.mjs';
import { eventually } from './support/eventually.mjs';
import { Job } from './support/github.mjs';
import { TOKEN, idOf, serveLibrary } from './support/library.mjs';
import { scratch } from './support/scratch.mjs';

const SECRET = randomBytes(16).toString('hex');
const FAILS = `console.log('the token is', process.env.DEPLOY_TOKEN);
console.log('for', process.env.CUSTOMER, 'with', process.env.FIXTURE_KEY);
throw new Error('out of stock');`;
const HANGS = `console.log('waiting with', process.env.DEPLOY_TOKEN); setInterval(() => {}, 100);`;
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
  const files = Object.values(job.artifacts);
  assert.equal(files.length, 1, job.log);
  return files[0];
}

/** Resolves to its replay. A tape is compressed, so the file's bytes alone prove little. */
async function assertRedacted(file, printed, spared = []) {
  const replayed = await reprise(['replay', file]);
  assert.match(replayed.stdout, printed, replayed.stderr);
  assert.ok(!replayed.stdout.includes(SECRET), 'the replay prints the secret');
  assert.ok(!readFileSync(file).includes(SECRET), 'the file holds the secret');
  assert.deepEqual(JSON.parse((await reprise(['info', '--json', file])).stdout).secrets, spared);
  return replayed;
}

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
  assert.match(job.log, /^::error file=main\.js,line=3,title=reprise::failed: .*out of stock/m);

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

test('the action sends nothing anywhere if it cannot redact', async (t) => {
  const library = await serveLibrary(t);
  const job = jobWith(t, FAILS, { no_proxy: '*' });
  await job.use({ run: 'node main.js', secrets: 'A=b', library: library.url, token: TOKEN });
  assert.match(job.log, /^::error title=reprise::the recording was not uploaded/m);
  assert.deepEqual([job.artifacts, library.files('recordings')], [{}, []]);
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

test('the action refuses a wrong input before it runs the command', async (t) => {
  for (const [inputs, complaint] of [
    [{ run: ' \n' }, /the input run is empty/],
    [{ pack: 'yes' }, /pack must be true or false/],
    [{ keep: 'never' }, /--keep takes always, failed or flaky/],
    [{ name: 'a/b' }, /the name of an artifact cannot have/],
  ]) {
    const job = jobWith(t, '');
    await job.use({ run: 'touch ran', ...inputs });
    assert.match(job.log, complaint);
    assert.deepEqual([job.failed, existsSync(join(job.workspace, 'ran'))], [true, false]);
  }
});

/** Starts the script on `source`, in a folder that is also where its temporary files go. */
function recordAndRedact(t, source) {
  const cwd = scratch(t);
  const script = join(ROOT, 'examples/ci/record-and-redact.sh');
  const env = { DEPLOY_TOKEN: SECRET, PATH: BUILD + delimiter + process.env.PATH, TMPDIR: cwd };
  const argv = [script, 'out.reprise', '--keep', 'failed', '--', 'node', '-e', source];
  return { cwd, command: start(t, argv, { cwd, env }) };
}

test('record-and-redact.sh leaves only a redacted run, and exits as the command did', async (t) => {
  const { cwd, command } = recordAndRedact(t, `process.on('exit', () => process.exit(3));${FAILS}`);
  const { status, stderr } = await command.finish();
  assert.deepEqual([status, readdirSync(cwd)], [3, ['out.reprise']], stderr);
  await assertRedacted(join(cwd, 'out.reprise'), /^the token is/);
});

test('record-and-redact.sh passes its input on, and leaves nothing after a pass', async (t) => {
  const { cwd, command } = recordAndRedact(t, 'process.stdin.pipe(process.stdout)');
  command.child.stdin.end('hello');
  const { status, stdout } = await command.finish();
  assert.deepEqual([status, stdout, readdirSync(cwd)], [0, 'hello', []]);
});

test('record-and-redact.sh keeps the run when its container is stopped', async (t) => {
  const { cwd, command } = recordAndRedact(t, HANGS);
  await command.expect('stdout', /waiting/);
  const { status, stderr } = await command.stop();
  assert.deepEqual([status, readdirSync(cwd)], [143, ['out.reprise']], stderr);
  await assertRedacted(join(cwd, 'out.reprise'), /^waiting with/);
});
