// Real frontends move backwards through recordings whose projects have been deleted.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, reprise, start } from './support/command.mjs';
import { openDevTools, openPage } from './support/devtools.mjs';
import { eventually } from './support/eventually.mjs';
import { recordExample, recordProject, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';
import { TOOLS, lineOf, recordShop, writeFiles } from './support/shop.mjs';

const CART = 'examples/cart/cart.js';
const PACKING_CENTS = 50;

function lineWith(text) {
  const lines = readFileSync(join(ROOT, CART), 'utf8').split('\n');
  return lines.findIndex((line) => line.includes(text)) + 1;
}

/** For each quote that the run printed, what the Scope pane should show. Their ids are random. */
function printedScopes(stdout) {
  const quotes = stdout.matchAll(/quote (\w+): (\d+) g for (\d+) cents/g);
  return Array.from(quotes, ([, id, grams, cents]) => ({
    grams,
    quote: `{id: '${id}', cents: ${cents}}`,
    shipping: String(Number(cents) + PACKING_CENTS),
  }));
}

function assertPaused(devtools, line, expected) {
  return eventually(async () => {
    assert.equal(await devtools.location(), `cart.js:${line}`);
    const { grams, quote, shipping } = await devtools.scope();
    const unset = ['undefined', '<value unavailable>'].includes(shipping);
    assert.deepEqual({ grams, quote, shipping: unset ? 'unset' : shipping }, expected);
  });
}

test('DevTools goes back through a failed mocha run and shows the recorded values', async (t) => {
  const recording = await recordExample(1);
  assert.ok(!existsSync(recording.folder));
  const [fresh, stale] = printedScopes(recording.stdout);
  assert.deepEqual([fresh.grams, stale.grams], ['2000', '400'], 'the older quote came last');

  const devtools = await openDevTools(t, (await serve(t, recording.file)).url);
  const assignment = lineWith('this.shipping = shipping');
  await eventually(async () => assert.match(await devtools.location(), /^cart\.spec\.js:/));
  await devtools.type(`$lastChange('cart.shipping')`);
  await assertPaused(devtools, assignment, stale);

  await devtools.openFile(CART);
  await devtools.setBreakpoint(assignment);
  await devtools.type('$reverse()');
  await assertPaused(devtools, assignment, fresh);
  await devtools.resume();
  await assertPaused(devtools, assignment, stale);

  await devtools.type('$back()');
  await assertPaused(devtools, lineWith('const shipping ='), { ...stale, shipping: 'unset' });
  await devtools.type('$reverse()');
  await assertPaused(devtools, assignment, fresh);
});

test('DevTools shows a failing TypeScript test, and its console follows the present', async (t) => {
  const { file } = await recordShop();
  const devtools = await openDevTools(t, (await serve(t, file)).url);
  const { frame } = devtools;
  const isAt = (name, line) =>
    eventually(async () => assert.equal(await devtools.location(), `${name}:${lineOf(line)}`));
  const hasAdded = (...names) =>
    eventually(async () =>
      assert.deepEqual((await devtools.entries()).join().match(/(?<=added )\w+/g), names),
    );
  await isAt('cart.test.ts', 'check');
  assert.match(await devtools.source(), /const cart: Cart = new Cart/);

  await devtools.showConsole();
  await hasAdded('tea', 'jam', 'rye');
  const tea = frame.locator('.console-message-text', { hasText: 'added tea' });
  await tea.getByText('Cart').click();
  await tea
    .getByRole('treeitem')
    .filter({ hasText: /^\s*total\s*:\s*300/ })
    .waitFor();

  await devtools.type(`$lastChange('cart.total')`);
  await isAt('cart.ts', 'cut');
  await frame.locator('.cm-executionLine').getByText('share').hover();
  await frame.locator('.popover, .value').getByText('1', { exact: true }).first().waitFor();

  await devtools.setBreakpoint(lineOf('sum'));
  await devtools.type('$direction()');
  // DevTools clears its prompt before it sends the command.
  await frame.locator('.console-user-command-result', { hasText: 'backward' }).waitFor();
  await devtools.resume();
  await isAt('cart.ts', 'sum');
  await hasAdded('tea', 'jam');
  await frame.getByRole('button', { name: 'Step over next function call' }).click();
  await isAt('cart.ts', 'push');

  await devtools.page.reload();
  await isAt('cart.ts', 'push');
});

// Babel drops the blank lines, so the compiled code has other line numbers.
const JEST_FILES = {
  'package.json': '{ "jest": { "cacheDirectory": "cache" } }',
  'tax.js':
    '\n\n\nexports.withTax = (cents) => {\n\n  const rate = 1.19;\n\n  return cents * rate;\n};',
  'tax.test.js': `\n\n\ntest('adds tax', () => {\n\n  require('./tax').withTax(100);\n});`,
};

test("DevTools shows the user's own files, and their lines, in a jest run", async (t) => {
  const fill = (folder) => writeFiles(folder, JEST_FILES);
  const { file } = await recordProject(t, fill, TOOLS.jest.argv);
  const hit = await reprise(['log', file, '--at', 'tax.js:8', '--json', 'rate']);
  const server = await serve(t, file, ['--at', JSON.parse(hit.stdout).point]);
  const devtools = await openDevTools(t, server.url);
  // Unlike the built-in DevTools, these also show frames in a library that was loaded twice.
  await eventually(async () =>
    assert.deepEqual((await devtools.frames()).slice(0, 2), ['tax.js:8', 'tax.test.js:6']),
  );
  await eventually(async () => assert.equal((await devtools.scope()).rate, '1.19'));
});

test('a file that was loaded in several contexts keeps its name in each', async (t) => {
  const fill = (folder) =>
    writeFiles(folder, {
      'node_modules/runner.js': `const { readFileSync } = require('fs');
        const load = (filename, end = '') =>
          require('vm').runInNewContext(readFileSync(filename, 'utf8') + end, {}, { filename });
        for (const end of ['', ';']) load(__dirname + '/call.js', end)(load(process.cwd() + '/a.js'));`,
      'node_modules/call.js': '(run) => run()',
      'a.js': '() => {\n  return 1;\n}',
    });
  const { file } = await recordProject(t, fill, ['node', 'node_modules/runner.js']);
  const hits = await reprise(['log', file, '--at', 'a.js:2', '--json', '0']);
  const { point } = JSON.parse(hits.stdout.split('\n')[0]);
  const page = await openPage(t, (await serve(t, file, ['--at', point])).timeline);
  const frame = page.frameLocator('iframe');
  const shown = frame.locator('.call-frame-item:visible .call-frame-location');
  await eventually(async () => assert.deepEqual(await shown.allTextContents(), ['a.js:2']));
});

test('node inspect attaches, steps and goes back', async (t) => {
  const source = ['let n = Math.random();', 'console.log(n);', 'n = -1;', 'console.log(n);'];
  const recording = await recordSource(t, source.join('\n'));
  const [recorded] = recording.stdout.split('\n');
  const { host } = await serve(t, recording.file);
  const inspect = start(t, ['node', 'inspect', host]);

  const type = (command) => inspect.child.stdin.write(`${command}\n`);
  const nextPause = async () => (await inspect.expect('stdout', / in \S*main\.js:(\d+)\n/))[1];
  const valueOfN = async () => {
    type('exec `n is ${n};`');
    return (await inspect.expect('stdout', /n is (\S+);/))[1];
  };

  assert.equal(await nextPause(), '1');
  for (const line of ['2', '3', '4']) {
    type('next');
    assert.equal(await nextPause(), line);
  }
  assert.equal(await valueOfN(), '-1');

  type('exec $back()');
  assert.equal(await nextPause(), '3');
  assert.equal(await valueOfN(), recorded);
});

const HEAVY = `class Receipt {}
globalThis.receipts = Array.from({ length: 1234 }, () => new Receipt());
(function crunch() {
  let hash = 0;
  for (const end = Date.now() + 200; Date.now() < end; )
    for (let i = 0; i < 1e4; i++) hash = Math.sin(hash + i);
  throw new Error(hash);
})();`;

async function showPanel({ page }, name) {
  await page.getByRole('tab', { name, exact: true }).click();
}

// DevTools turn their debugger off while they profile, and show Sources when it is back and paused.
async function returnTo(devtools, name) {
  await devtools.page.getByRole('tab', { name: 'Sources', selected: true }).waitFor();
  await showPanel(devtools, name);
}

const assertReceipts = (page) =>
  page
    .getByRole('row', { name: /Receipt\s*\(?1[,\s]?234|Receipt\s*×1[,\s]?234/ })
    .first()
    .waitFor();

async function assertCrunch(page) {
  await page.getByRole('tab', { name: 'Bottom-up' }).dispatchEvent('mousedown');
  await page
    .getByRole('row', { name: /crunch/ })
    .first()
    .waitFor();
}

async function loadFile(page, button, path) {
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    page.getByRole('button', { name: button }).last().click(),
  ]);
  await chooser.setFiles(path);
}

test('DevTools loads a profile and a snapshot from files', async (t) => {
  const { file } = await recordSource(t, HEAVY);
  const [profile, snapshot] = ['a.cpuprofile', 'a.heapsnapshot'].map((name) =>
    join(scratch(t), name),
  );
  assert.equal((await reprise(['profile', file, '-o', profile])).status, 0);
  assert.equal((await reprise(['heap', file, '-o', snapshot])).status, 0);
  const devtools = await openDevTools(t, (await serve(t, file, ['--at', 'start'])).url);
  await showPanel(devtools, 'Memory');
  await loadFile(devtools.page, /^Load profile/, snapshot);
  await devtools.page.getByRole('treeitem', { name: /^a\b.*MB/ }).click();
  await assertReceipts(devtools.page);
  await showPanel(devtools, 'Performance');
  await loadFile(devtools.page, /^Load (profile|trace)/, profile);
  await assertCrunch(devtools.page);
});

test("DevTools' Memory and Performance panels work on a replay", async (t) => {
  const devtools = await openDevTools(t, (await serve(t, (await recordSource(t, HEAVY)).file)).url);
  const { page } = devtools;
  await showPanel(devtools, 'Memory');
  await page.getByRole('button', { name: 'Take heap snapshot' }).click();
  await returnTo(devtools, 'Memory');
  await assertReceipts(page);
  await showPanel(devtools, 'Performance');
  await page
    .getByRole('button', { name: /^Record/ })
    .first()
    .click();
  await page.getByRole('button', { name: 'Stop', exact: true }).last().click();
  await returnTo(devtools, 'Performance');
  await assertCrunch(page);
});
