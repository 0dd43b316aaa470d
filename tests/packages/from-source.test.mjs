// The ways to install that build reprise. Those that start from git take the last commit.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { BUILD, ROOT } from '../e2e/support/command.mjs';
import { Job } from '../e2e/support/github.mjs';
import { assertDoesMainJob } from '../e2e/support/main-job.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { assertHasDocuments, project, succeed } from './support.mjs';

test('meson install gives a program of the version that package.json names', async (t) => {
  const root = project(t);
  await succeed(['meson', 'install', '-C', BUILD, '--no-rebuild', '--destdir', root]);
  const program = (await succeed(['find', root, '-path', '*/bin/reprise'])).trim();
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json')));
  assert.equal(await succeed([program, '--version']), `reprise ${version}\n`);
  await assertHasDocuments(join(program, '../..'));
  await assertDoesMainJob(t, [program], { cwd: project(t) });
});

test('npm install from a git URL builds a program that does the main job', async (t) => {
  const cwd = project(t);
  await succeed(['npm', 'install', '--no-audit', `git+${pathToFileURL(ROOT)}`], { cwd });
  await assertHasDocuments(join(cwd, 'node_modules/reprise/dist'));
  await assertDoesMainJob(t, ['npx', 'reprise'], { cwd, env: { npm_config_offline: 'true' } });
});

test('the action builds reprise where there is none, and the next job has it cached', async (t) => {
  const cache = scratch(t);
  const source = join(scratch(t), 'the action');
  const path =
    (await succeed(['sh', '-c', 'dirname "$(command -v node)"'])).trim() + ':/usr/bin:/bin';
  for (const builds of [true, false]) {
    await succeed(['git', 'clone', '--quiet', ROOT, source]);
    const job = new Job(t, { cache, source, path });
    await job.use({ run: 'node -e "throw 1"' });
    assert.equal(Object.keys(job.artifacts).length, 1, job.log);
    assert.equal(job.log.includes('Meson'), builds, job.log);
    rmSync(source, { recursive: true });
  }
});
