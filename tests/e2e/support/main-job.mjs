// What every way of installing or confining reprise must leave working.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from './cdp.mjs';
import { run, start } from './command.mjs';

const FAILS = `const { execFileSync } = require('node:child_process');
console.log(String(execFileSync(process.execPath, ['-p', 'Math.random()'])), Date.now());
let total = 1;
total += 2;
throw new Error('the total is ' + total);
`;

// The ports answer only their own user.
async function asUser(user, action) {
  const own = process.geteuid();
  process.seteuid(user);
  try {
    return await action();
  } finally {
    process.seteuid(own);
  }
}

/**
 * Records a program that fails in the folder `cwd`, deletes it, replays it, and steps back from the
 * failure. `reprise` is the words that start reprise, and `user` is whom they start it as.
 */
export async function assertDoesMainJob(t, reprise, options, user = process.geteuid()) {
  const program = join(options.cwd, 'fails.js');
  writeFileSync(program, FAILS);
  const recorded = await run([...reprise, 'record', '--', 'node', 'fails.js'], options);
  assert.equal(recorded.status, 1, recorded.stderr);
  assert.match(recorded.stdout, /^0\.\d+\n \d+\n$/);
  rmSync(program);

  const replayed = await run([...reprise, 'replay', 'run.reprise'], options);
  assert.deepEqual([replayed.status, replayed.stdout], [1, recorded.stdout], replayed.stderr);
  const verified = await run([...reprise, 'verify', 'run.reprise'], options);
  assert.equal(verified.status, 0, verified.stderr);

  const debug = [...reprise, 'debug', 'run.reprise', '--port', '0', '--dap-port', '0'];
  const server = start(t, debug, { ...options, detached: true });
  try {
    const [, url, timeline] = await server.expect('stderr', /(ws:\S+)\n[^]*at (http:\S+)\n/);
    const client = await asUser(user, async () => {
      assert.match(await (await fetch(timeline)).text(), /<title>/);
      return connect(t, url);
    });
    await client.begin();
    assert.deepEqual([client.line, await client.evaluate('total')], [5, 3]);
    // The first step goes from the throw to the start of its statement.
    await client.move('TimeTravel.stepBack');
    await client.move('TimeTravel.stepBack');
    assert.deepEqual([client.line, await client.evaluate('total')], [4, 1]);
  } finally {
    // npx does not pass signals on, so the whole group gets this one.
    if (server.child.exitCode === null) process.kill(-server.child.pid);
  }
}
