// Follows lines of output to where they were logged, and checks that under a test runner.
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { connect } from './cdp.mjs';
import { askForLines } from './questions.mjs';
import { recordProject } from './record.mjs';
import { OWN_RUNNER } from './runners.mjs';
import { serve } from './server.mjs';
import { writeFiles } from './shop.mjs';
import { SUITES } from './suites.mjs';
import { entriesOf, textOf } from './travel.mjs';

// `struct write_head` in server/page/documents.h.
const [EVENT, PROCESS, SIZE, HEAD_SIZE] = [0, 8, 16, 24];

async function outputOf({ timeline }) {
  let response;
  do response = await fetch(`${timeline}output`);
  while (response.status !== 200);
  const rows = Buffer.from(await response.arrayBuffer());
  const lines = [];
  for (let at = 0, size; at < rows.length; at += HEAD_SIZE + size) {
    size = rows.readUInt32LE(at + SIZE);
    const event = Number(rows.readBigUInt64LE(at + EVENT));
    const process = rows.readUInt32LE(at + PROCESS);
    let offset = 0;
    for (const text of rows.toString('utf8', at + HEAD_SIZE, at + HEAD_SIZE + size).split('\n')) {
      if (text) lines.push({ process, event, offset, text: stripVTControlCharacters(text) });
      offset += Buffer.byteLength(text) + 1;
    }
  }
  return lines;
}

/** A client with the recording's `lines`. Its `click` goes to the origin of one. */
export async function openOutput(t, file) {
  const server = await serve(t, file);
  const client = await connect(t, server.url);
  await client.begin();
  await client.send('TimeTravel.enable');
  return Object.assign(client, {
    lines: await outputOf(server),
    async click({ process, event, offset }) {
      const [pause, arrived, reply] = await Promise.all([
        client.event('Debugger.paused'),
        client.event('TimeTravel.arrived'),
        client.send('TimeTravel.goToOutput', { process, event, offset }),
      ]);
      client.pause = pause;
      return { ...reply, at: `${basename(arrived.url)}:${arrived.lineNumber + 1}` };
    },
  });
}

export const callAt = (at) => ({ origin: 'call', isGuess: false, at });

const HEADS = {
  'node:test': "const { it } = require('node:test'); const { add } = require('./shop.cjs');",
  vitest: "import { it } from 'vitest'; import { add } from './shop.cjs';",
};

// Every test logs the same first line. The second says whose it is.
const SHOP = `exports.add = function add(item) {
  console.log('added an item\\nfor %s', item.buyer, item);
  item.isPaid = true;
};`;

const testsOf = (head, first, second) => `${head}
it('serves ${first}', () => {
  add({ buyer: '${first}', isPaid: false });
  console.error('%s is served', '${first}');
});
it('serves ${second}', async () => {
  await new Promise((resolve) => setTimeout(resolve, 1));
  add({ buyer: '${second}', isPaid: false });
  process.stdout.write('thanks, ${second}\\n');
  throw new Error('no change');
});`;

/** `modules` is the node_modules folder that has the runner. */
export async function checkLogging(t, runner, mode, modules, node = 'node') {
  const head = HEADS[runner] ?? "const { add } = require('./shop.cjs');";
  const suffix = runner === 'vitest' ? 'mjs' : 'js';
  const fill = (folder) => {
    writeFiles(folder, {
      'package.json': '{"jest": {"transform": {}}}',
      'vitest.config.mjs': `export default { cacheDir: 'cache' };`,
      'shop.cjs': SHOP,
      [`cart.test.${suffix}`]: testsOf(head, 'Ann', 'Bob'),
      [`other.test.${suffix}`]: testsOf(head, 'Cy', 'Zoë'),
    });
    symlinkSync(modules, join(folder, 'node_modules'));
  };
  const argv = [node, ...SUITES[runner].modes[mode]];
  const { file } = await recordProject(t, fill, argv, { env: OWN_RUNNER });
  const client = await openOutput(t, file);
  const indexOf = (text) => client.lines.findIndex((line) => line.text.includes(text));
  const lineWith = (end) => client.lines.find(({ text }) => text.endsWith(end));
  const thanks = lineWith('thanks, Zoë');

  for (const buyer of ['Bob', 'Cy', 'Zoë']) {
    const line = client.lines[indexOf(`for ${buyer} {`) - 1];
    assert.deepEqual(await client.click(line), callAt('shop.cjs:2'));
    assert.equal(await client.evaluate('item.buyer'), buyer);
  }
  assert.deepEqual(await client.click(lineWith('Cy is served')), callAt(`other.test.${suffix}:4`));
  assert.deepEqual(await client.click(thanks), callAt(`other.test.${suffix}:9`));

  const entries = entriesOf(client).filter((entry) => /added|served/.test(textOf(entry)));
  assert.deepEqual(
    entries.slice(-3).map(({ type, args }) => [type, args[1].value]),
    [
      ['log', 'Cy'],
      ['error', 'Cy'],
      ['log', 'Zoë'],
    ],
  );
  const { objectId } = entries.at(-1).args[2];
  const { result } = await client.send('Runtime.getProperties', { objectId, ownProperties: true });
  assert.deepEqual(
    result.map(({ value }) => value.value),
    ['Zoë', false],
  );
  await client.evaluate('console.log(6 * 7)');
  assert.equal(textOf(entriesOf(client).at(-1)), '42');

  const { start } = (await askForLines('tests', file)).find(({ name }) => name === 'serves Zoë');
  const { lines, isGuess } = await client.send('TimeTravel.getTestOutput', { point: start });
  const own = [indexOf('for Zoë {') - 1, indexOf('for Zoë {'), client.lines.indexOf(thanks)];
  const idOf = ({ process, event, offset }) => [process, event, offset];
  assert.deepEqual(
    [lines, isGuess],
    [own.sort((a, b) => a - b).map((index) => idOf(client.lines[index])), false],
  );

  const heading = client.lines.findLast(({ text }) => /serves Zoë($|:| \()/.test(text));
  const report = client.lines.slice(client.lines.indexOf(heading));
  for (const line of [heading, report.find(({ text }) => /other\.test\.m?js:10:/.test(text))]) {
    const named = await client.click(line);
    assert.deepEqual([named.origin, named.isGuess], ['test', true]);
    assert.match(named.at, /^other\.test\.m?js:[67]$/);
  }
}
