import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Job } from '../e2e/support/github.mjs';
import { TOKEN, serveLibrary } from '../e2e/support/library.mjs';
import { assertDoesMainJob } from '../e2e/support/main-job.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { assertHasDocuments, made, project, succeed } from './support.mjs';

const FROM_THE_SYSTEM = /^lib(c|m)\.so/;

/** Installs the tarball where PATH has no compiler, and no network is needed. */
async function install(t) {
  const bin = scratch(t);
  for (const name of ['node', 'npm', 'npx', 'sh']) {
    symlinkSync((await succeed(['which', name])).trim(), join(bin, name));
  }
  const options = { cwd: project(t), env: { PATH: bin, npm_config_offline: 'true' } };
  await succeed(['npm', 'install', '--save-dev', made('.tgz')], options);
  return { options, prefix: join(options.cwd, 'node_modules/reprise/dist') };
}

test('npx reprise does the main job without a compiler', async (t) => {
  const { options, prefix } = await install(t);
  await assertHasDocuments(prefix);
  await assertDoesMainJob(t, ['npx', 'reprise'], options);
});

test("the action uses the project's tarball, which pushes with the system's libcurl", async (t) => {
  const { options } = await install(t);
  const library = await serveLibrary(t);
  const job = new Job(t, { path: process.env.PATH, env: { no_proxy: '*' } });
  const { link } = await job.use({
    run: 'readlink /proc/$PPID/exe; node -e "throw 1"',
    'working-directory': options.cwd,
    library: library.url,
    token: TOKEN,
  });
  assert.ok(job.log.includes(join(options.cwd, 'node_modules/reprise/dist/bin/reprise')), job.log);
  assert.ok(link.startsWith(library.url), job.log);
});

test('the tarball has every library but glibc, each with its licence', async (t) => {
  const { prefix } = await install(t);
  const licences = join(prefix, 'share/doc/reprise/libraries');
  const index = readFileSync(join(licences, 'README'), 'utf8');
  const needed = [
    ...(await succeed(['ldd', join(prefix, 'bin/reprise')])).matchAll(/(\S+) => (.*)/g),
  ];
  assert.ok(needed.some(([, name]) => name.startsWith('libsqlite3')));
  for (const [, name, path] of needed) {
    if (FROM_THE_SYSTEM.test(name)) continue;
    const isSpare = existsSync(join(prefix, 'lib/reprise/spares', name));
    assert.ok(isSpare || path.startsWith(prefix), `${name} comes from ${path}`);
    const entry = index.split('\n').find((line) => line.startsWith(`${name}:`));
    assert.match(readFileSync(join(licences, entry.split(' ').at(-1)), 'utf8'), /copyright/i);
  }
});
