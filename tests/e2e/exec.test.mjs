// A Node that replaces itself with another program.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { compileAddon } from './support/compile.mjs';
import { assertReplays, infoOf, recordSource } from './support/record.mjs';

// Node 20 has no process.execve, and before Node 26 that aborts if it fails.
const ADDON = `#include <errno.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <unistd.h>
  NAPI_MODULE_INIT() {
    execl("/no/such/program", "program", NULL);
    dprintf(1, "errno %d\\n", errno);
    if (getenv("SCRIPT")) execl("/bin/sh", "sh", "-c", getenv("SCRIPT"), NULL);
    return exports;
  }`;

test('execve', async (t) => {
  const addon = await compileAddon(t, ADDON);
  const record = (t, script, options) =>
    recordSource(
      t,
      `Object.assign(process.env, ${JSON.stringify({ SCRIPT: script })});
      process.dlopen(module, '${addon}');
      console.log(Math.random());`,
      options,
    );

  await t.test('that fails leaves the program recorded', async (t) => {
    const recorded = await record(t, undefined);
    assert.match(recorded.stdout, /^errno 2\n0\.\d+\n$/);
    await assertReplays(recorded);
    assert.equal((await infoOf(recorded.file)).processes[0].ending, null);
  });

  await t.test('leaves no gap, so a green run is not kept', async (t) => {
    const { file, status, stderr } = await record(t, 'true', { flags: ['--keep', 'flaky'] });
    assert.deepEqual([status, stderr, existsSync(file)], [0, '', false]);
  });

  for (const [script, message] of [
    ['exit 3', 'became another program, which exited with status 3'],
    ['kill -USR2 $$', 'became another program, which was killed by SIGUSR2'],
  ]) {
    await t.test(`is where "${script}" is placed`, async (t) => {
      const recorded = await record(t, script);
      await assertReplays(recorded);
      const { processes, failures } = await infoOf(recorded.file);
      assert.equal(processes[0].ending.text, 'replaced itself with /bin/sh');
      assert.deepEqual(
        failures.map((failure) => [failure.message, failure.line]),
        [[message, 2]],
      );
    });
  }

  await t.test('of a Node gives another process, which has the failure', async (t) => {
    const recorded = await record(t, `exec node -e 'process.exitCode = 4'`);
    await assertReplays(recorded);
    const { processes, failures } = await infoOf(recorded.file);
    const { pid } = processes[0];
    assert.deepEqual(
      processes.map((each) => [each.pid, each.status, each.complete]),
      [
        [pid, null, true],
        [pid, 4, true],
      ],
    );
    assert.deepEqual(
      failures.map((failure) => failure.process),
      [2],
    );
    assert.match((await reprise(['info', recorded.file])).stdout, /events, ended by execve\n/);
    assert.equal((await reprise(['replay', recorded.file, '--process', '1'])).status, 0);
  });
});
