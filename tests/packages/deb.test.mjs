import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertDoesMainJob } from '../e2e/support/main-job.mjs';
import { assertHasDocuments, made, project, succeed } from './support.mjs';

test('apt can satisfy the .deb, which asks for what is linked and what is loaded', async () => {
  const depends = await succeed(['dpkg-deb', '--field', made('.deb'), 'Depends']);
  for (const name of [/libsqlite3/, /libwebsockets/, /libcurl4/]) assert.match(depends, name);
  await succeed(['apt-get', 'install', '--simulate', made('.deb')]);
});

test('the files of the .deb do the main job', async (t) => {
  const root = project(t);
  await succeed(['dpkg-deb', '--extract', made('.deb'), root]);
  await assertHasDocuments(join(root, 'usr'), ['copyright']);
  await assertDoesMainJob(t, [join(root, 'usr/bin/reprise')], { cwd: project(t) });
});
