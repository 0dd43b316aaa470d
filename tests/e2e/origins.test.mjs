// A line of output leads to the call that logged it, in whatever process and thread that was.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from './support/command.mjs';
import { callAt, checkLogging, openOutput } from './support/logging.mjs';
import { lineIn } from './support/questions.mjs';
import { recordSource } from './support/record.mjs';

async function open(t, source) {
  const client = await openOutput(t, (await recordSource(t, source)).file);
  return Object.assign(client, {
    linesWith: (wanted) => client.lines.filter(({ text }) => text.includes(wanted)),
    at: (name) => `main.js:${lineIn(source, name)}`,
  });
}

test('equal lines from Workers and the main thread each lead to their own', async (t) => {
  const client = await open(
    t,
    `const { Worker, workerData: name } = require('worker_threads');
    for (let round = 0; round < (name ? 2 : 1); round++)
      console.log('ready\\n%s %d', name, round); // log
    if (!name) for (const workerData of ['one', 'two']) new Worker(__filename, { workerData });`,
  );
  assert.equal(client.linesWith('ready').length, 5);
  for (const line of client.linesWith('ready')) {
    assert.deepEqual(await client.click(line), callAt(client.at('log')));
    const next = client.lines[client.lines.indexOf(line) + 1];
    assert.equal(await client.evaluate('`${name} ${round}`'), next.text);
  }
});

test('a line is followed through pipes, or else is called a guess', async (t) => {
  const client = await open(
    t,
    `const { spawn, execFileSync } = require('child_process');
    const role = process.argv[2];
    const start = (name) => spawn(process.execPath, [__filename, name]);
    if (role === 'middle') {
      console.log('the work is done'); // middle
      start('last').stdout.pipe(process.stdout);
    } else if (role === 'last') {
      console.log('the work is done'); // last
    } else if (role) {
      process.stdout.write(role + '\\n');
    } else {
      execFileSync(process.execPath, [__filename, 'unheard of']);
      console.log('unheard of'); // own
      const answer = String(execFileSync(process.execPath, [__filename, 'password']));
      if (answer !== 'password\\n') process.exit(1);
      process.stdout.write(answer); // relay
      require('readline')
        .createInterface({ input: start('middle').stdout })
        .on('line', (line) => console.log('[child]', line));
    }`,
  );
  const [first, second] = client.linesWith('[child] the work is done');
  assert.deepEqual(await client.click(first), callAt(client.at('middle')));
  assert.deepEqual(await client.click(second), callAt(client.at('last')));
  assert.deepEqual(await client.click(client.linesWith('unheard')[0]), callAt(client.at('own')));
  assert.deepEqual(await client.click(client.linesWith('password')[0]), {
    ...callAt(client.at('relay')),
    isGuess: true,
  });
  for (const wrong of [{ process: 99 }, { event: 1 }, { offset: -1 }]) {
    const request = client.send('TimeTravel.goToOutput', { ...first, ...wrong });
    await assert.rejects(request, /the output has no such line/);
  }
  await assert.rejects(client.send('TimeTravel.getTestOutput', {}), /no attempt at a test/);
});

test('a call that has not logged the text itself is only a guess', async (t) => {
  const client = await open(
    t,
    `const { writeSync } = require('fs'), held = [];
    if (process.send) {
      console.log(5);
      process.send('the total is 5');
    } else {
      process.stdout.write = function write(text) {
        if (held.push(text) === 2) writeSync(1, held[0].toUpperCase() + '[log] ' + text);
      };
      console.log('held back');
      console.log('the total is near'); // last
      writeSync(1, Buffer.from('no UTF-8: \\xe0\\x81\\x81\\n', 'latin1')); // bytes
      require('child_process').fork(__filename, { silent: true })
        .on('message', (text) => writeSync(1, text + '\\n'));
      new (require('worker_threads').Worker)('', { eval: true });
    }`,
  );
  const click = (text) => client.click(client.linesWith(text)[0]);
  assert.equal((await click('the total is 5')).isGuess, true);
  assert.equal((await click('HELD BACK')).isGuess, true);
  assert.deepEqual(await click('[log]'), callAt(client.at('last')));
  assert.deepEqual(await click('no UTF-8'), callAt(client.at('bytes')));
});

// The other runners and modes are in tests/matrix/.
test("under jest, the output and the console lead to each test's own calls", (t) =>
  checkLogging(t, 'jest', 'in workers', join(ROOT, 'node_modules')));
