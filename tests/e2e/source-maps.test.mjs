// However TypeScript was run, it is debugged as it was written, with its project gone.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { reprise } from './support/command.mjs';
import { connectEditor } from './support/editor.mjs';
import { recordProject } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { CART, TOOLS, lineOf, recordShop, writeFiles } from './support/shop.mjs';
import { leavingToMatrix } from './support/thorough.mjs';

const lines = (names) => names.split(' ').map(lineOf);

for (const [name, tool] of Object.entries(TOOLS).filter(leavingToMatrix('ts-node'))) {
  test(`${name}: a failure opens in the original source`, { skip: tool.skip }, async (t) => {
    const { file, folder, status, sources } = await recordShop(name);
    assert.equal(status, 1);
    const editor = await connectEditor(await serve(t, file));
    const { frame } = await editor.begin();
    assert.equal(frame.source.path, join(folder, 'test/cart.test.ts'));
    assert.equal(frame.line, lineOf('check'));
    const shown = await editor.ask('source', { source: frame.source });
    assert.equal(shown.content, sources['test/cart.test.ts']);
    const libraries = editor.frames.filter(({ source }) => source?.path.includes('/node_modules/'));
    assert.ok(libraries.every(({ source }) => source.presentationHint === 'deemphasize'));
    const listed = (await editor.ask('loadedSources')).sources
      .map(({ path }) => path)
      .filter((path) => path.startsWith(folder) && path.includes('cart.'));
    assert.deepEqual(
      listed.sort(),
      Object.keys(sources).map((path) => join(folder, path)),
    );

    const behind = await editor.trail('stepBack', 'stepBack', 'stepBack');
    assert.deepEqual(
      behind.slice(behind[0] === frame.line ? 1 : 0).slice(0, 2),
      lines('discount rye'),
    );

    const [breakpoint] = await editor.breakAt(
      { path: join(folder, 'src/cart.ts') },
      { line: lineOf('sum'), condition: 'item.name === "tea"' },
    );
    assert.deepEqual([breakpoint.verified, breakpoint.line], [true, lineOf('sum')]);
    assert.deepEqual(
      await editor.trail('reverseContinue', 'stepBack', 'stepBack'),
      lines('sum push enter'),
    );
    assert.deepEqual(
      await editor.trail('next', 'next', 'next', 'stepOut'),
      lines('push sum say jam'),
    );
    assert.equal(await editor.value('cart.total'), '300');

    await editor.breakAt({ path: join(folder, 'src/cart.ts') });
    const last = (await editor.move('continue')).frame;
    assert.deepEqual([last.source.name, last.line], ['cart.test.ts', lineOf('check')]);
    assert.match((await editor.move('restart')).frame.source.name, /^cart(\.test)?\.ts$/);
  });
}

async function announcedMap(t, file, ending) {
  const client = await connect(t, (await serve(t, file, ['--at', 'end'])).url);
  await client.begin();
  const { params } = client.events.find(({ params }) => params.url?.endsWith(ending));
  return params.sourceMapURL && (await fetch(params.sourceMapURL)).json();
}

test('a frontend is given a map that holds its sources', async (t) => {
  const { file, folder } = await recordShop('tsc');
  const map = await announcedMap(t, file, '/dist/src/cart.js');
  assert.deepEqual(map.sources, [`file://${folder}/src/cart.ts`]);
  assert.deepEqual(map.sourcesContent, [CART]);
});

const recordFiles = (t, files) =>
  recordProject(t, (folder) => writeFiles(folder, files), ['node', 'main.js']);

test('a map that is missing, broken or on the network is not named', async (t) => {
  const { file } = await recordFiles(t, {
    'main.js': `require('./a'); require('./b');\n//# sourceMappingURL=gone.map`,
    'a.js': '//# sourceMappingURL=a.map',
    'a.map': '{"version": 3, "sources": 7',
    'b.js': '//# sourceMappingURL=https://example.invalid/b.map',
  });
  for (const script of ['/main.js', '/a.js', '/b.js']) {
    assert.equal(await announcedMap(t, file, script), '');
  }
});

test('code that was compiled without a map is not given the name of its original', async (t) => {
  const { file } = await recordFiles(t, {
    'main.js': `const filename = __dirname + '/a.ts';
      require('vm').runInThisContext('\\n\\n\\nthrow new Error()', { filename });`,
    'a.ts': 'throw new Error() as Error;',
  });
  assert.match((await reprise(['stack', file])).stdout, /\(a\.ts \(compiled\):4\)/);
});

test('a step back passes over generated, repeated and ignored places', async (t) => {
  const generated = ['a = 1;', 'a = 2;', 'a = 3;', 'a = 4;', 'a = 5;', 'a = 6;', 'debugger;'];
  // Lines 1 and 2 have places of their own, 3 is ignored, 4 has none, and 5 and 6 share one.
  const map = {
    version: 3,
    sources: ['é dir/main.ts'],
    mappings: 'AAAA;AACA;AACA;;AACA;AAAA;AACA',
  };
  const { file } = await recordFiles(t, {
    'main.js': `${generated.join('\n')}\n//# sourceMappingURL=main.map`,
    'main.map': `\uFEFF${JSON.stringify(map)}`,
    'é dir/main.ts': '\uFEFFone\r\ntwo\r\nthree\r\nfour\r\nfive\r\n',
  });
  const client = await connect(t, (await serve(t, file)).url);
  await client.begin();
  const { callFrames } = await client.move('Debugger.resume');
  await client.send('Debugger.setBlackboxedRanges', {
    scriptId: callFrames[0].location.scriptId,
    positions: [2, 3].map((lineNumber) => ({ lineNumber, columnNumber: 0 })),
  });
  for (const line of [6, 2, 1]) {
    await client.move('TimeTravel.stepBack');
    assert.equal(client.line, line);
  }
});
