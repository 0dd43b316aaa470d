// Print statements that are added after the run.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { reprise } from './support/command.mjs';
import { askForLines, frameAt, lineIn } from './support/questions.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { lineOf, recordShop, writeFiles } from './support/shop.mjs';
import { leavingToMatrix } from './support/thorough.mjs';

const SQUARES = `const seen = [];
const triple = (n) => n * 3;
function square(n) {
  // a comment
  const result = n * n; // before
  seen.push(triple(result)); // after
  return result;
}
let sum = 0;
for (let i = 0; i < Number(process.env.COUNT); i++) sum += square(i);
console.log(sum, seen.length);
if (sum < 0)
  console.log('never'); // never
`;
const AFTER = `main.js:${lineIn(SQUARES, 'after')}`;
const recordSquares = (t, count) => recordSource(t, SQUARES, { env: { COUNT: String(count) } });
const upTo = (count) => Array.from({ length: count }, (_, i) => i);

describe('log', { concurrency: 2 }, () => {
  test('gives every hit once and in order, each with a point that opens', async (t) => {
    const { file } = await recordSquares(t, 40_000);
    const hits = await askForLines('log', file, '--at', AFTER, 'result');
    assert.deepEqual(
      hits.map(({ value }) => value),
      upTo(40_000).map((n) => n * n),
    );
    const { line, locals } = await frameAt(file, hits[31_337].point);
    assert.deepEqual([line, locals.n], [lineIn(SQUARES, 'after'), '31337']);
    const some = await askForLines(
      'log',
      file,
      '--at',
      AFTER,
      '--if',
      'n % 9999 === 1',
      '[n].map((x) => -x)',
    );
    assert.deepEqual(
      some.map(({ value }) => value[0]),
      [-1, -10000, -19999, -29998, -39997],
    );
  });

  test('leaves no mark, whatever the expression does', async (t) => {
    const { file } = await recordSquares(t, 20);
    const values = async (code) =>
      (await askForLines('log', file, '--at', AFTER, code)).map(({ value }) => value);
    assert.deepEqual(
      await values('triple(n);'),
      upTo(20).map((n) => n * 3),
    );
    assert.deepEqual(
      await values('seen.push(0, 0)'),
      upTo(20).map((n) => n + 2),
    );
    assert.deepEqual(
      await values('n += 5'),
      upTo(20).map((n) => n + 5),
    );
  });

  test('goes on past a hit that throws, never ends or exits', async (t) => {
    const { file } = await recordSquares(t, 24);
    const spin = '(() => { for (;;); })()';
    const code = `n === 1 ? n.a.b : n === 2 || n === 20 ? ${spin} : n === 3 ? process.exit() : n === 4 ? (seen.pop(), ${spin}) : n`;
    const hits = await askForLines('log', file, '--at', AFTER, code);
    assert.match(hits[1].threw, /^TypeError: Cannot read properties of undefined/);
    for (const n of [2, 4, 20]) assert.match(hits[n].error, /did not end/);
    assert.match(hits[3].error, /ends the process/);
    assert.deepEqual(
      hits.flatMap(({ value }) => value ?? []),
      upTo(24).filter((n) => !n || (n > 4 && n !== 20)),
    );
  });

  test('shows values as text and as JSON, and runs no getter', async (t) => {
    const { file } = await recordSource(
      t,
      `class Point { x = 0.1; get y() { throw 1; } }
      const loop = { get risky() { throw 1; }, 'a b': -0 };
      loop.self = loop;
      const all = [new Point(), loop, 'q"\\n\\0é', new Map([[1, 2n]]), new Set([NaN]), new Date(0),
        Buffer.from([1]), Point.bind(), new Proxy({}, { ownKeys() { throw 1; } }), new RangeError('far'),
        Promise.resolve(5), Symbol('s'), undefined, null, true, /a/];
      console.log(all.length);`,
    );
    const [{ value, text }] = await askForLines('log', file, '--at', 'main.js:7', 'all');
    assert.equal(
      text,
      String.raw`[Point {x: 0.1}, {risky: [Getter], "a b": -0, self: [Circular]}, "q\"\n\u0000é", ` +
        'Map(1) {1 => 2n}, Set(1) {NaN}, 1970-01-01T00:00:00.000Z, Buffer(1) [1], ' +
        '[Function bound Point], [Proxy], RangeError: far, Promise {5}, Symbol(s), undefined, null, true, /a/]',
    );
    assert.deepEqual(value.slice(0, 5), [
      { x: 0.1 },
      { risky: '[Getter]', 'a b': -0, self: '[Circular]' },
      'q"\n\0é',
      [[1, '2n']],
      ['NaN'],
    ]);
  });

  test('gives each hit the time at which it ran', async (t) => {
    const { file, stdout } = await recordSource(
      t,
      `const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
      const times = [];
      (async () => {
        for (let i = 0; i < 4; i++) {
          await (i % 2 ? pause() : require('timers/promises').setTimeout(100));
          times.push(i);
          if (i === 3) console.log(JSON.stringify([Date.now(), performance.now()]));
        }
      })();`,
    );
    const hits = await askForLines(
      'log',
      file,
      '--at',
      'main.js:6',
      '[Date.now(), performance.now()]',
    );
    for (const [clock, end] of JSON.parse(stdout).entries()) {
      const times = hits.map(({ value }) => value[clock]);
      const gaps = times.slice(1).map((time, i) => time - times[i]);
      assert.ok(gaps.length === 3 && gaps.every((gap) => gap >= 30), String(gaps));
      assert.ok(times[3] <= end + 1, `${times[3]} is after ${end}`);
    }
  });

  test('says what is wrong with a place or an expression', async (t) => {
    const { file } = await recordSquares(t, 1);
    const cases = [
      [
        ['--at', 'mian.js:3', 'n'],
        125,
        /no script called mian\.js ran; the nearest are:\n {2}\S+\/main\.js/,
      ],
      [['--at', 'main.js:4', 'n'], 0, /line 4 of main\.js has no code, so this is for line 5/],
      [['--at', '../../main.js:4', 'n'], 0, /so this is for line 5/],
      [['--at', 'main.js:400', 'n'], 125, /no code at or after line 400/],
      [['--at', `main.js:${lineIn(SQUARES, 'never')}`, '1'], 0, /that line never ran/],
      [['--at', AFTER, 'n +'], 125, /the expression is not JavaScript: SyntaxError/],
      [['--at', AFTER, '--at', 'main.js:2', 'n'], 125, /log takes one --at/],
      [['--at', 'main.js', 'n'], 125, /a script and a line/],
    ];
    for (const [args, expected, message] of cases) {
      const { status, stderr } = await reprise(['log', file, ...args]);
      assert.match(stderr, message);
      assert.equal(status, expected);
    }
  });

  test("says how to name a library's script", async (t) => {
    const files = {
      'node_modules/greet/lib/hello.js': 'module.exports = 7;',
      'main.js': "require('greet/lib/hello.js');",
    };
    const fill = (folder) => writeFiles(folder, files);
    const { file } = await recordProject(t, fill, ['node', 'main.js']);
    const { stderr } = await reprise(['log', file, '--at', 'hello.js:1', '6 + 1']);
    const [, name] = stderr.match(/name a library's with its package:\n {2}(.*)\n/);
    assert.equal(name, 'greet/lib/hello.js');
    const [hit] = await askForLines('log', file, '--at', `${name}:1`, '6 + 1');
    assert.equal(hit.value, 7);
  });

  test('covers children and Workers, in a folder with spaces and accents', async (t) => {
    const files = {
      'mes données/say.js': `module.exports = (who) => {\n  return who;\n};`,
      'main.js': `const say = require('./mes données/say.js');
        const { Worker, isMainThread } = require('worker_threads');
        say(process.argv[2] ?? (isMainThread ? 'main' : 'worker'));
        if (isMainThread && !process.argv[2]) {
          new Worker(__filename);
          require('child_process').execFileSync(process.execPath, [__filename, 'child']);
        }`,
    };
    const { file } = await recordProject(t, (folder) => writeFiles(folder, files), [
      'node',
      'main.js',
    ]);
    const who = async (...args) =>
      (await askForLines('log', file, '--at', 'mes données/say.js:2', ...args, 'who')).map(
        ({ value }) => value,
      );
    assert.deepEqual(await who(), ['main', 'worker', 'child']);
    assert.deepEqual(await who('--process', '2'), ['child']);
    assert.deepEqual(await who('--worker', '1'), ['worker']);
  });

  for (const name of ['tsx', 'jest'].filter(leavingToMatrix('jest'))) {
    test(`follows the source maps of ${name}, as do stack and trace`, async () => {
      const { file } = await recordShop(name);
      const hits = await askForLines(
        'log',
        file,
        '--at',
        `src/cart.ts:${lineOf('say')}`,
        'this.total',
      );
      assert.deepEqual(
        hits.map(({ value }) => value),
        [300, 750, 1000],
      );
      const { url, line, locals } = await frameAt(file, hits[1].point);
      assert.match(url, /src\/cart\.ts$/);
      assert.deepEqual([line, locals.before], [lineOf('say'), '300']);
      const calls = await askForLines('trace', file, '--in', 'cart.ts', '--match', 'Cart.d*');
      assert.deepEqual(
        calls.map((call) => [call.name, call.line, call.arguments]),
        [['Cart.discount', lineOf('share') - 1, ['10']]],
      );
    });
  }
});
