// A process that the present has left stays open, as far as memory allows.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { eventually } from './support/eventually.mjs';
import { infoOf, recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { BACK, REVERSE, attach, consoleOf } from './support/travel.mjs';

const SOURCE = `const name = process.argv[2];
if (name) {
  const ballast = Buffer.alloc(name === 'large' ? 150e6 : 1, 1);
  console.log(name); // say
  process.exitCode = 0; // after
  throw new Error(name + ballast[0]); // fail
}
for (const each of ['small', 'other', 'large']) require('child_process').spawnSync(process.execPath, [__filename, each]);
process.exitCode = 1;`;

const { file } = await recordSource({ after }, SOURCE);
const { failures } = await infoOf(file);

async function open(t, args) {
  const { url, command } = await serve(t, file, args, { env: { REPRISE_LOG: 'debugger' } });
  const client = await attach(t, url, SOURCE);
  return Object.assign(client, {
    async visit(name) {
      const { point } = failures.find(({ message }) => message.includes(name));
      await client.move('TimeTravel.goTo', { point });
      assert.deepEqual([client.line, await client.evaluate('name')], [6, name]);
      assert.deepEqual(consoleOf(client), [name]);
    },
    opened: () => command.stderr.match(/(?<=opened process )\d/g).join(' '),
  });
}

test('going back to a process does not replay it again, and breakpoints follow', async (t) => {
  const client = await open(t, []);
  await client.visit('other');
  await client.breakAt('say');
  await client.visit('small');
  assert.deepEqual(await client.trail([REVERSE]), ['say']);
  await assert.rejects(client.send('TimeTravel.goTo', { point: '3.0.999999.0.0' }), /point/);
  await client.visit('other');
  await client.move(BACK);
  await client.move(REVERSE);
  assert.equal(client.line, 4);
  assert.equal(client.opened(), '2 3');
});

test('a process that takes over half of --memory is closed when it is left', async (t) => {
  const client = await open(t, ['--memory', '280MB']);
  for (const name of ['large', 'other', 'large']) await client.visit(name);
  await eventually(() => assert.equal(client.opened(), '2 4 3 4'));
});
