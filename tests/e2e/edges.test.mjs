// The start and the end of a run are in the user's code, whatever a runner does around that.
import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { after, test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { connectEditor } from './support/editor.mjs';
import { recordProject } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { writeFiles } from './support/shop.mjs';
import { BACK, OVER, RESUME, REVERSE, consoleOf } from './support/travel.mjs';

// The runner compiles main.js under its own name, with a line of its own before and after.
const RUNNER = `const { readFileSync } = require('node:fs');
let work = new Function('return 0')();
for (let i = 0; i < 2e5; i++) work++;
const filename = process.cwd() + '/main.js';
const source = readFileSync(filename, 'utf8');
const map = { version: 3, sources: [filename], sourcesContent: [source], mappings: ';AAAA;AACA' };
const url = 'data:application/json,' + encodeURIComponent(JSON.stringify(map));
const code = 'var before = Date.now();\\n' + source + 'before++;\\n//# sourceMappingURL=' + url;
require('node:vm').runInThisContext(code, { filename });
for (let i = 0; i < 2e5; i++) work++;
new Function('return 0')();`;

const { file } = await recordProject(
  { after },
  (folder) =>
    writeFiles(folder, {
      'node_modules/runner.js': RUNNER,
      'main.js': 'globalThis.a = 1;\nglobalThis.a = 2;\n',
    }),
  ['node', 'node_modules/runner.js'],
);

/** Resolves to a client whose `go` moves, and gives a text such as "main.js:1 start". */
async function open(t, recording = file) {
  const client = await connect(t, (await serve(t, recording)).url);
  await client.begin();
  await client.send('TimeTravel.enable');
  await client.send('TimeTravel.getPoint'); // The first `arrived` has come by then.
  const go = async (method, params) => {
    const [{ url, lineNumber, reached = '' }] = await Promise.all([
      client.event('TimeTravel.arrived'),
      client.move(method, params),
    ]);
    return `${decodeURI(basename(url))}:${lineNumber + 1} ${reached}`.trim();
  };
  const breakAt = (urlRegex, lineNumber) =>
    client.send('Debugger.setBreakpointByUrl', { urlRegex, lineNumber });
  return Object.assign(client, { go, breakAt });
}

test("a move that runs off either end stops in the user's code, and says so", async (t) => {
  const client = await open(t);
  assert.equal(await client.go(OVER), 'main.js:2');
  assert.equal(await client.go(RESUME), 'main.js:2 end');
  assert.deepEqual(consoleOf(client), []);
  assert.equal(await client.go(OVER), 'main.js:2 end');
  assert.deepEqual(consoleOf(client), ['(this is the end of the run)']);
  assert.equal(await client.go(REVERSE), 'main.js:1 start');
  assert.equal(await client.go(BACK), 'main.js:1 start');
  assert.equal(consoleOf(client).at(-1), '(this is the start of the run)');
  assert.equal(await client.go('TimeTravel.goTo', { point: 'end' }), 'main.js:2 end');
});

test('hits before the start and after the end are found in both directions', async (t) => {
  const client = await open(t);
  for (const line of [3, 10]) await client.breakAt('runner', line);
  await client.breakAt('main', 3);
  const hits = ['runner.js:4', 'main.js (compiled):4', 'runner.js:11'];
  for (const place of [...hits, 'main.js:2 end']) assert.equal(await client.go(RESUME), place);
  for (const place of [...hits.reverse(), 'main.js:1 start']) {
    assert.equal(await client.go(REVERSE), place);
  }
});

test('an editor is told of both ends', async (t) => {
  const editor = await connectEditor(await serve(t, file));
  await editor.begin();
  const seen = [];
  for (const move of ['next', 'next', 'reverseContinue']) {
    const { frame, description } = await editor.move(move);
    seen.push([frame.source.name, frame.line, description]);
  }
  assert.deepEqual(seen, [
    ['main.js', 2, undefined],
    ['main.js', 2, 'At the end of the recording'],
    ['main.js', 1, 'At the start of the recording'],
  ]);
});

test('both ends are found in a module, far from those of its process', async (t) => {
  const fill = (folder) =>
    writeFiles(folder, {
      'node_modules/spin.mjs': `const spin = () => { for (let i = 0; i < 3e7; i++); };
        spin();
        setTimeout(spin);`,
      'main.mjs': `import './node_modules/spin.mjs';\nglobalThis.a = 1;\nglobalThis.a = 2;`,
    });
  const client = await open(t, (await recordProject(t, fill, ['node', 'main.mjs'])).file);
  assert.equal(await client.go(RESUME), 'main.mjs:3 end');
  assert.equal(await client.go(REVERSE), 'main.mjs:2 start');
});
