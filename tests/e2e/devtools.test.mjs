// Real frontends move backwards through recordings whose projects have been deleted.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, start } from './support/command.mjs';
import { openDevTools } from './support/devtools.mjs';
import { eventually } from './support/eventually.mjs';
import { recordExample, recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';

const CART = 'examples/cart/cart.js';
const PACKING_CENTS = 50;

function lineOf(text) {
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
  const recording = await recordExample(t, 1);
  assert.ok(!existsSync(recording.folder));
  const [fresh, stale] = printedScopes(recording.stdout);
  assert.deepEqual([fresh.grams, stale.grams], ['2000', '400'], 'the older quote came last');

  const devtools = await openDevTools(t, (await serve(t, recording.file)).url);
  const assignment = lineOf('this.shipping = shipping');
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
  await assertPaused(devtools, lineOf('const shipping ='), { ...stale, shipping: 'unset' });
  await devtools.type('$reverse()');
  await assertPaused(devtools, assignment, fresh);

  if (process.env.REPRISE_SCREENSHOT) await devtools.screenshot(process.env.REPRISE_SCREENSHOT);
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
