// The recipes for other kinds of CI than GitHub Actions: the script, and the GitLab job.
import assert from 'node:assert/strict';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import yaml from 'js-yaml';
import { REPRISE, ROOT, run, start } from './support/command.mjs';
import { decrypt, makeKey } from './support/keys.mjs';
import { TOKEN, serveLibrary } from './support/library.mjs';
import { FAILS, HANGS, SECRET, assertRedacted, writeBrokenReprise } from './support/recipes.mjs';
import { scratch } from './support/scratch.mjs';

const EXITS_WITH_3 = `process.on('exit', () => process.exit(3));${FAILS}`;

const warningsIn = (text) => text.match(/^(record-and-redact\.sh|reprise): warning: .*/gm) ?? [];

function installReprise(folder, broken) {
  mkdirSync(folder, { recursive: true });
  if (broken) writeBrokenReprise(join(folder, 'reprise'), broken);
  else symlinkSync(REPRISE, join(folder, 'reprise'));
}

const TOOLS = (await run(['bash', '-c', 'type -P bash mkdir mktemp rm sleep age'])).stdout.match(
  /.+/g,
);

/** Starts the script on `source`, with only the programs that the manual asks for on PATH. */
function recordAndRedact(t, source, { out = 'out.reprise', options = [], broken, env } = {}) {
  const [cwd, PATH, TMPDIR] = [scratch(t), scratch(t), scratch(t)];
  for (const tool of TOOLS) symlinkSync(tool, join(PATH, tool.split('/').pop()));
  installReprise(PATH, broken);
  const script = join(ROOT, 'examples/ci/record-and-redact.sh');
  const argv = [script, out, '--keep', 'failed', ...options, '--', process.execPath, '-e', source];
  const command = start(t, argv, {
    cwd,
    detached: true,
    env: { DEPLOY_TOKEN: SECRET, PATH, TMPDIR, ...env },
  });
  const left = () => [cwd, TMPDIR].flatMap((folder) => readdirSync(folder));
  return { cwd, command, left };
}

test('record-and-redact.sh leaves only a redacted run, and exits as the command did', async (t) => {
  const { cwd, command, left } = recordAndRedact(t, EXITS_WITH_3, { out: 'new/out.reprise' });
  const { status, stderr } = await command.finish();
  assert.deepEqual([status, left()], [3, ['new']], stderr);
  await assertRedacted(join(cwd, 'new/out.reprise'), /^the token is/);
});

test('record-and-redact.sh encrypts for its recipients', async (t) => {
  const keys = await Promise.all([makeKey(t, 'ssh'), makeKey(t)]);
  const options = ['-r', keys[0].recipient, `--recipients-file=${keys[1].recipientsFile}`];
  const { cwd, command, left } = recordAndRedact(t, EXITS_WITH_3, { options });
  const { status, stderr } = await command.finish();
  assert.deepEqual([status, left()], [3, ['out.reprise']], stderr);
  await decrypt(t, join(cwd, 'out.reprise'), keys[0]);
  await assertRedacted(await decrypt(t, join(cwd, 'out.reprise'), keys[1]), /^the token is/);
});

test('record-and-redact.sh passes input and variables on, and leaves nothing after a pass', async (t) => {
  const source =
    'console.log(process.env.out, process.env.command); process.stdin.pipe(process.stdout)';
  const { command, left } = recordAndRedact(t, source, { env: { out: 'dist', command: 'build' } });
  command.child.stdin.end('hello');
  const { status, stdout } = await command.finish();
  assert.deepEqual([status, stdout, left()], [0, 'dist build\nhello', []]);
});

for (const [signal, wanted] of [
  ['SIGTERM', 143],
  ['SIGINT', 130],
]) {
  test(`record-and-redact.sh keeps the run after ${signal}`, async (t) => {
    const { cwd, command, left } = recordAndRedact(t, HANGS);
    await command.expect('stdout', /waiting/);
    assert.deepEqual(readdirSync(cwd), []);
    command.child.kill(signal);
    const { status, stderr } = await command.finish();
    assert.deepEqual([status, left()], [wanted, ['out.reprise']], stderr);
    await assertRedacted(join(cwd, 'out.reprise'), /^waiting with/);
  });
}

test('record-and-redact.sh does not repeat a signal that went to the whole group', async (t) => {
  const source = `let count = 0;
    process.on('SIGTERM', () => ++count == 1 && setTimeout(() => process.exit(count), 300));
    console.log('waiting'); setInterval(() => {}, 1000);`;
  const { command } = recordAndRedact(t, source);
  await command.expect('stdout', /waiting/);
  process.kill(-command.child.pid, 'SIGTERM');
  const { status, stderr } = await command.finish();
  assert.equal(status, 1);
  assert.match(stderr, /to open it: reprise debug out\.reprise/);
});

for (const [what, trouble, warning] of [
  ['reprise does not start', { broken: '--version' }, /runs unrecorded/],
  ['a recipient is wrong', { options: ['-r', 'nobody'] }, /could not be encrypted/],
  ['redacting fails', { broken: 'redact' }, /not kept/],
  ['the folder cannot be made', { out: '/dev/null/sub/out.reprise' }, /not kept/],
]) {
  test(`record-and-redact.sh warns if ${what}, and fails only with --strict`, async (t) => {
    for (const [options, wanted] of [
      [[], 3],
      [['--strict'], 125],
    ]) {
      const { command, left } = recordAndRedact(t, EXITS_WITH_3, {
        ...trouble,
        options: [...options, ...(trouble.options ?? [])],
      });
      const { status, stdout, stderr } = await command.finish();
      assert.deepEqual([status, left(), warningsIn(stderr).length], [wanted, [], 1], stderr);
      assert.match(stdout, /^the token is/);
      assert.match(stderr, warning);
    }
  });
}

/** Runs the example as GitLab's runner does: two shells that stop at an error, in the checkout. */
async function runOnGitLab(t, source, { shell = 'bash', broken, variables } = {}) {
  const job = yaml.load(readFileSync(join(ROOT, 'examples/ci/gitlab-ci.yml'), 'utf8')).test;
  const builds = scratch(t);
  const cwd = join(builds, 'a project');
  installReprise(join(cwd, 'node_modules/.bin'), broken);
  writeFileSync(join(cwd, 'main.js'), source);
  const env = {
    CI_PROJECT_DIR: cwd,
    CI_JOB_ID: '17',
    CI_PROJECT_VISIBILITY: 'private',
    DEPLOY_TOKEN: SECRET,
    no_proxy: '*',
  };
  for (const [name, value] of Object.entries({ ...job.variables, ...variables })) {
    env[name] = value.replace(/\$(\w+)/g, (_, other) => env[other]);
  }
  const flags = shell === 'bash' ? ['-e', '-o', 'pipefail'] : ['-e'];
  const stage = (lines) => {
    const text = lines.join('\n').replace('npm ci', ':').replace('npm test', 'node main.js');
    return run([shell, ...flags, '-c', text], { cwd, env });
  };
  const script = await stage([...job.before_script, ...job.script]);
  const after = await stage(job.after_script);
  const left = readdirSync(builds, { recursive: true }).filter((path) =>
    /\.reprise|redacted|partial/.test(path),
  );
  const artifact = join(cwd, job.artifacts.paths[0]);
  assert.equal(left.length, Number(existsSync(artifact)), left.join());
  const stderr = script.stderr + after.stderr;
  return { statuses: [script.status, after.status], stdout: script.stdout, stderr, artifact };
}

test('the GitLab job keeps and pushes a redacted run, which the command never sees', async (t) => {
  const library = await serveLibrary(t);
  const variables = { REPRISE_LIBRARY: library.url, REPRISE_TOKEN: TOKEN };
  const looks = `console.log(require('fs').readdirSync('.').join(), process.env.REPRISE_TOKEN);`;
  const job = await runOnGitLab(t, looks + EXITS_WITH_3, { shell: 'sh', variables });
  assert.deepEqual([job.statuses, (await library.list()).length], [[3, 0], 1], job.stderr);
  await assertRedacted(job.artifact, /^main\.js,node_modules undefined\nthe token is/);
});

test('a GitLab project that may be public gets a plain artifact only if it asks', async (t) => {
  for (const [variables, warnings] of [
    [{ CI_PROJECT_VISIBILITY: 'public' }, 1],
    [{ CI_PROJECT_VISIBILITY: '' }, 1],
    [{ CI_PROJECT_VISIBILITY: 'public', REPRISE_UNENCRYPTED: 'true' }, 0],
  ]) {
    const { statuses, stderr, artifact } = await runOnGitLab(t, '', {
      variables: { ...variables, REPRISE_STRICT: 'true', REPRISE_OPTIONS: '--keep always' },
    });
    const found = [statuses, warningsIn(stderr).length, existsSync(artifact)];
    assert.deepEqual(found, [[0, 0], warnings, !warnings], stderr);
  }
});

test('the GitLab job encrypts its artifact, and still pushes', async (t) => {
  const [ann, bob, library] = await Promise.all([makeKey(t), makeKey(t, 'ssh'), serveLibrary(t)]);
  const variables = {
    CI_PROJECT_VISIBILITY: 'public',
    REPRISE_RECIPIENTS: ann.recipient,
    REPRISE_RECIPIENTS_FILE: bob.recipientsFile,
    REPRISE_LIBRARY: library.url,
    REPRISE_TOKEN: TOKEN,
  };
  const job = await runOnGitLab(t, EXITS_WITH_3, { shell: 'sh', variables });
  assert.deepEqual([warningsIn(job.stderr), (await library.list()).length], [[], 1]);
  await decrypt(t, job.artifact, bob);
  await assertRedacted(await decrypt(t, job.artifact, ann), /^the token is/);
});

test('the GitLab job leaves nothing after a pass', async (t) => {
  const { statuses, artifact, stderr } = await runOnGitLab(t, '');
  assert.deepEqual([statuses, existsSync(artifact), stderr], [[0, 0], false, '']);
});

for (const [what, broken, variables, strictStatuses, keeps = false] of [
  ['reprise does not start', '--version', {}, [125, 0]],
  ['its folder cannot be made', undefined, { REPRISE_FOLDER: '/dev/null/sub' }, [125, 0]],
  ['redacting fails', 'redact', {}, [0, 1]],
  ['a recipient is wrong', undefined, { REPRISE_RECIPIENTS: 'nobody' }, [0, 1]],
  ['the push fails', 'push', { REPRISE_LIBRARY: 'unused' }, [0, 1], true],
  ['the artifact is too large', undefined, { REPRISE_ARTIFACT_MB: '0' }, [0, 1]],
]) {
  test(`the GitLab job warns if ${what}, and fails only if it is strict`, async (t) => {
    for (const [REPRISE_STRICT, wanted] of [
      ['false', [0, 0]],
      ['true', strictStatuses],
    ]) {
      const { statuses, stdout, stderr, artifact } = await runOnGitLab(t, 'console.log("ran")', {
        broken,
        variables: { ...variables, REPRISE_STRICT, REPRISE_OPTIONS: '--keep always' },
      });
      const found = [statuses, stdout, warningsIn(stderr).length, existsSync(artifact)];
      assert.deepEqual(found, [wanted, 'ran\n', 1, keeps], stderr);
    }
  });
}
