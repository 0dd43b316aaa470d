// The timeline page of small runs of several kinds, in Chromium, and its routes.
import assert from 'node:assert/strict';
import { get } from 'node:http';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { run, tool } from './support/command.mjs';
import { launchBrowser, openPage } from './support/devtools.mjs';
import { connectEditor } from './support/editor.mjs';
import { eventually } from './support/eventually.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { RUNNER_ARGV, runnerProject } from './support/runners.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';
import { openTimeline } from './support/timeline.mjs';

const DATE_EVENT = 2; // recorder/syscalls/kinds.h

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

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
  const page = await openPage(t, server.timeline, { browser });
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
  const page = await openPage(t, server.timeline, { browser });
  await editor.begin();
  await statusOf(page, 'main.js:1');
  await editor.breakAt(editor.frames[0].source, { line: 2, column: 17, condition: 'n < 0' });
  const stopped = editor.move('continue');
  await page.getByRole('progressbar', { name: 'Replaying' }).waitFor();
  await page.getByRole('button', { name: 'Stop', exact: true }).click();
  assert.equal((await stopped).reason, 'pause');
  await statusOf(page, /main\.js:[12]/);
});

test('a click goes to one attempt, and the link leads a teammate there', async (t) => {
  const source = `let tries = 0;
    it('settles', function () { this.retries(1);
      if (!tries++) throw new Error('too early');
    });
    it('passes', () => {});`;
  const { file } = await recordProject(t, runnerProject(source), RUNNER_ARGV.mocha);
  const timeline = await openTimeline(t, file, { browser });
  await timeline.button('1 flaky').click();
  assert.deepEqual(await timeline.outline(), [
    'flaky main.js',
    '  flaky settles',
    '    failed Attempt 1',
    '    passed Attempt 2',
  ]);
  await timeline.row('Attempt 2').click();
  await timeline.isAt('main.js:2');

  const teammate = await connectEditor(await serve(t, file, ['--at', timeline.page.url()]));
  assert.equal((await teammate.begin()).frame.line, 2);
  assert.equal(await teammate.value('tries'), '1');
});

test('a run that diverges opens up to there, and says why', async (t) => {
  const recorded = await recordSource(t, 'console.log(Date.now());\nthrow new Error("late");');
  const file = join(scratch(t), 'altered.reprise');
  const altered = await run([tool('alter-tape'), recorded.file, file, DATE_EVENT, -1, -1, 1e6]);
  assert.equal(altered.status, 0, altered.stderr);
  const timeline = await openTimeline(t, file, { browser });
  await timeline.isAt('main.js:1');
  assert.match(await timeline.notice.textContent(), /not the failure[^]*diverged/);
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
