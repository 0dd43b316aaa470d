// The timeline page of a run without tests, in Chromium, and its routes.
import assert from 'node:assert/strict';
import { get } from 'node:http';
import { test } from 'node:test';
import { openPage } from './support/devtools.mjs';
import { connectEditor } from './support/editor.mjs';
import { eventually } from './support/eventually.mjs';
import { recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';

const statusOf = (page, pattern) => page.getByRole('status').filter({ hasText: pattern }).waitFor();

test('each of 100,000 lines is text, and leads to the statement that wrote it', async (t) => {
  const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
  const { file } = await recordSource(
    t,
    `const { writeSync } = require('fs');
    const write = (text) => { for (;;) try { return writeSync(1, text); } catch {} };
    for (let hundred = 0; hundred < 1000; hundred++) {
      write(Array.from({ length: 100 }, (_, i) => \`line \${hundred * 100 + i}\\n\`).join(''));
    }
    console.log('\\x1b[31m%s\\x1b[0m', ${JSON.stringify(markup)});
    throw new Error(${JSON.stringify(markup)});`,
  );
  const server = await serve(t, file);
  const editor = await connectEditor(server);
  await editor.begin();
  const page = await openPage(t, server.timeline);
  const lines = page.getByRole('option');
  await statusOf(page, 'main.js:7');
  await page.getByText(/^100,0\d\d lines$/).waitFor();
  assert.ok((await lines.count()) < 100, 'only those in view are drawn');
  await page.getByRole('treeitem', { name: markup }).waitFor();

  await lines.locator('.red', { hasText: markup }).click();
  await statusOf(page, 'main.js:6');
  assert.equal(await page.locator('img[src=x], b:text("bold")').count(), 0);

  await page.getByRole('searchbox', { name: 'Filter the output' }).fill('LINE 54321');
  await Promise.all([editor.event('stopped'), page.keyboard.press('Enter')]);
  await editor.look();
  assert.match(await editor.value('text'), /^"line 54300\\n/);
  assert.deepEqual(page.errors, []);
});

test('a long move shows its progress, and can be stopped', async (t) => {
  const { file } = await recordSource(t, 'let n = 0;\nwhile (n < 5e8) n++;\nconsole.log(n);');
  const server = await serve(t, file);
  const editor = await connectEditor(server);
  const page = await openPage(t, server.timeline);
  await editor.begin();
  await statusOf(page, 'main.js:1');
  await editor.breakAt(editor.frames[0].source, { line: 2, column: 17, condition: 'n < 0' });
  const stopped = editor.move('continue');
  await page.getByRole('progressbar', { name: 'Replaying' }).waitFor();
  await page.getByRole('button', { name: 'Stop', exact: true }).click();
  assert.equal((await stopped).reason, 'pause');
  await statusOf(page, /main\.js:[12]/);
});

test('a web page can reach none of its routes', async (t) => {
  const { file } = await recordSource(t, 'console.log("secret");');
  const { timeline, host } = await serve(t, file);
  const ask = (url, options) =>
    new Promise((resolve, reject) => {
      get(url, options, (response) => resolve(response.resume())).on('error', reject);
    });
  const status = async (url, options) => (await ask(url, options)).statusCode;
  for (const route of ['', 'run.json', 'tests.json', 'output', 'devtools/replay.html']) {
    await eventually(async () => assert.equal(await status(timeline + route), 200));
    const { headers } = await ask(timeline + route);
    assert.equal(headers['cross-origin-resource-policy'], 'same-origin');
    assert.equal(await status(`http://${host}/${route}`), 404);
    assert.equal(await status(timeline + route, { headers: { host: 'rebound.example' } }), 400);
    assert.equal(await status(timeline + route, { headers: { origin: 'http://a.example' } }), 403);
  }
  const path = `${new URL(timeline).pathname}devtools/..%2f..%2f..%2fmeson.build`;
  assert.ok((await status(timeline, { path })) >= 400);
});
