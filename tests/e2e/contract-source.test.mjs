// The code of a run, and which of its lines ran: in all, in one test, and in one call.
import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';
import { ROOT, reprise } from './support/command.mjs';
import { contract } from './support/contract.mjs';
import { askForLines } from './support/questions.mjs';
import { recordProject } from './support/record.mjs';
import { OWN_RUNNER } from './support/runners.mjs';
import { RESUME } from './support/travel.mjs';

/** A line that ends in `// 3x` must have 3 hits, and one that ends in `// never` has no code. */
function assertAsCommented(lines, least) {
  const commented = lines.filter(({ text }) => /\/\/ (\d+x|never)$/.test(text));
  assert.ok(commented.length >= least, `only ${commented.length} lines have a count`);
  assert.deepEqual(
    commented.map(({ line, hits }) => [line, hits === null ? 'never' : `${hits}x`]),
    commented.map(({ line, text }) => [line, text.split(' ').at(-1)]),
  );
}

contract('source counts the first statement of each line', async (t, runtime) => {
  const { file } = await runtime.record('Counts');
  const lines = await askForLines('source', file, runtime.fileOf('Counts'));
  assert.deepEqual([lines[0].line, lines[0].hits], [1, null]);
  assertAsCommented(lines, 16);
});

contract('source keeps its counts to one test', async (t, runtime) => {
  const { file } = await runtime.record('Till');
  const lines = await askForLines(
    'source',
    file,
    '--grep',
    'price\\(\\d|// price',
    '--test',
    'fails',
  );
  assert.deepEqual(
    lines.map(({ hits }) => hits),
    [1, 0, 1],
  );
});

contract('the lines of a call are those of that call alone', async (t, runtime) => {
  const client = await runtime.debug(t, { program: 'Counts' });
  const marksOfCall = async (frame = 0) => {
    const { callFrameId } = client.pause.callFrames[frame];
    const { lines, isPartial } = await client.send('TimeTravel.getLinesOfCall', { callFrameId });
    const marks = lines.map(({ url, lineNumber }) => runtime.markOf(url, lineNumber + 1));
    return [...marks.filter((mark) => !mark.includes(':')), ...(isPartial ? ['…'] : [])].join(' ');
  };

  const { remove } = await client.breakAt('named');
  const calls = [];
  for (let i = 0; i < 3; i++) {
    await client.move(RESUME);
    calls.push(await marksOfCall());
  }
  assert.deepEqual(calls, [
    'begins waits minus',
    'begins waits minus',
    'begins waits recurses plus',
  ]);
  await remove();

  await client.runTo('spun');
  assert.equal(await marksOfCall(), '100000x …');
  assert.match(await marksOfCall(1), /^(1x )?3x 2x 1x 1x 3x 1x 1x$/);
});

const FILES = {
  'main.ts': `import { describe, test } from 'node:test';
import { price } from './café/index';
import other from './other/index.cjs';
import library from 'library';

describe('side by side', { concurrency: true }, () => {
  test('once', () => price(1));
  test('thrice', () => Promise.all([price(1), price(2), price(other + library())]));
});
`,
  'café/index.ts': `interface Unused { cents: number } // never
export async function price(cents: number): Promise<number> { // never
  await new Promise((resolve) => setTimeout(resolve, 5)); // 4x
  const dearer = cents + 'é'.length; // 4x
  return dearer; // 4x
} // never
export function unused(): number { return 1; } // 0x
`,
  'other/index.cjs': `\uFEFFconst word = 'é';\r\n\r\nmodule.exports = word.length;\r\n// ${'é'.repeat(2000)} needle\r\n`,
  'node_modules/library/index.js': 'module.exports = () => {\n  return 1;\n};\n',
};

test('source reads TypeScript, odd files and libraries', async (t) => {
  const fill = (folder) => {
    for (const [name, text] of Object.entries(FILES)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    symlinkSync(join(ROOT, 'node_modules/tsx'), join(folder, 'node_modules/tsx'));
  };
  const argv = ['node', '--require', 'tsx/cjs', 'main.ts'];
  const { file } = await recordProject(t, fill, argv, { env: OWN_RUNNER });
  const source = (...args) => askForLines('source', file, ...args);

  assertAsCommented(await source('café/index.ts'), 7);
  const found = await source(
    '--grep',
    'dearer;|module\\.exports|needle|^const word',
    '--test',
    'thrice',
  );
  assert.deepEqual(
    found.map(({ url, line, hits, cut }) => [basename(url), line, hits, cut]),
    [
      ['index.ts', 5, 3, undefined],
      ['index.cjs', 1, 0, undefined],
      ['index.cjs', 3, 0, undefined],
      ['index.cjs', 4, null, true],
    ],
  );
  assert.equal(found[1].text, "const word = 'é';");
  assert.match(found[3].text, /^é+ needle$/);
  assert.equal((await source('library/index.js:2'))[1].hits, 1);
});

test('source names what is wrong with a script or a pattern', async (t) => {
  const fill = (folder) => {
    mkdirSync(join(folder, 'lib'));
    writeFileSync(join(folder, 'lib/main.js'), `// ${'a'.repeat(60)}!\n`);
    writeFileSync(join(folder, 'main.js'), "require('./lib/main.js');\nif (!module) throw 1;\n");
  };
  const { file } = await recordProject(t, fill, ['node', 'main.js']);
  const refusals = [
    [['main.js'], /2 sources are called main.js.*\n.*lib\/main.js\n/],
    [['mian.js'], /no script called mian.js ran; the nearest are:\n.*main.js/],
    [['./main.js:3'], /has no line 3; its last is 2/],
    [['--grep', '('], /is not a regular expression/],
    [['--grep', '(a+)+$'], /takes too much work/],
  ];
  for (const [args, message] of refusals) {
    const { status, stderr } = await reprise(['source', file, ...args]);
    assert.equal(status, 125);
    assert.match(stderr, message);
  }
  const { stdout } = await reprise(['source', file]);
  assert.match(stdout, /^ +0 of 0 +lines ran +lib\/main.js\n +2 of 2 +lines ran +main.js\n$/);
});
