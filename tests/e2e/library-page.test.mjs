// The library's pages in Chromium, from a push to a step back.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { DevTools, openPage } from './support/devtools.mjs';
import { eventually } from './support/eventually.mjs';
import { TOKEN, idOf, makeCertificate, serveLibrary } from './support/library.mjs';
import { recordSource } from './support/record.mjs';

const MARKUP = '<img src=x onerror="document.title=1">';
const PROGRAM = `function charge() {
  let total = 300;
  total += 450;
  total = -total;
  throw new Error(${JSON.stringify(MARKUP)} + total);
}
const http = require('node:http');
const get = (url) => new Promise((done) => http.get(url, (got) => got.resume().on('end', done)));
const server = http.createServer((request, response) => {
  response.writeHead(request.url === '/prices' ? 200 : 404, { 'content-type': 'application/json' });
  response.end('{"tea":"3 €"}');
});
server.listen(0, '127.0.0.1', async () => {
  for (const path of ['/prices', '/stock']) await get('http://127.0.0.1:' + server.address().port + path);
  charge();
});`;

const statusOf = (page, pattern) => page.getByRole('status').filter({ hasText: pattern }).waitFor();

async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
}

async function showsChain(page, isAt) {
  const steps = page.locator('#chain .step');
  await page.keyboard.press('Alt+y');
  await steps.locator('.source', { hasText: '<img src=x' }).first().waitFor();
  await steps.filter({ hasText: 'total += 450' }).click();
  await isAt(3);
}

async function showsExchanges(page, { frame }, isAt) {
  const rows = frame.locator('.network-log-grid .data-grid-data-grid-node');
  const shows = async (expected) => {
    await frame.getByRole('tab', { name: 'Network' }).click();
    const cells = rows.locator('.name-column, .status-column, .initiator-column');
    await eventually(async () => {
      const texts = await cells.evaluateAll((all) => all.map((cell) => cell.innerText.trim()));
      assert.equal(texts.join(' '), expected.join(' '));
    });
  };
  const prices = ['prices 200 main.js:8', 'prices 200 served at main.js:9'];
  await shows([...prices, 'stock 404 main.js:8', 'stock 404 served at main.js:9']);

  await rows.nth(2).getByRole('button', { name: 'main.js:8' }).click();
  await isAt(8);
  await shows([...prices, 'stock (pending) main.js:8']);
  await rows.first().locator('.name-column').click();
  await frame.getByRole('tab', { name: 'Response' }).click();
  await frame.locator('.cm-content', { hasText: '3 €' }).waitFor();
}

test('a pushed link leads through the form to a step back, over TLS', async (t) => {
  const { file } = await recordSource(t, PROGRAM);
  const { cert, key } = await makeCertificate(t);
  const library = await serveLibrary(t, ['--tls-cert', cert, '--tls-key', key]);
  const link = await library.push(file, ['--ca-file', cert]);

  const page = await openPage(t, link, { ignoreHTTPSErrors: true });
  const devtools = new DevTools(page, page.frameLocator('iframe'));
  const isAt = async (line) => {
    await statusOf(page, `main.js:${line}`);
    await eventually(async () => assert.equal(await devtools.location(), `main.js:${line}`));
  };
  await signIn(page, `${TOKEN}0`);
  await page.getByRole('alert').filter({ hasText: 'not this library’s token' }).waitFor();
  await signIn(page, TOKEN);
  await isAt(5);

  // The failure is in the middle of its statement.
  const back = page.getByRole('button', { name: 'Back', exact: true });
  const atFailure = page.url();
  await back.click();
  await page.waitForURL((url) => url.href !== atFailure);
  await back.click();
  await isAt(4);
  await eventually(async () => assert.equal((await devtools.scope()).total, '750'));

  const [cookie] = await page.context().cookies();
  assert.deepEqual(cookie, { ...cookie, httpOnly: true, secure: true, sameSite: 'Lax' });
  assert.ok(![cookie.value, page.url()].join().includes(TOKEN));

  // A link to a point survives the form too.
  const linkToPoint = page.url();
  await page.keyboard.press('Alt+b');
  await isAt(3);
  await page.getByRole('link', { name: 'Library' }).click();
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Token').waitFor();
  await page.goto(linkToPoint);
  await signIn(page, TOKEN);
  await isAt(4);

  await t.test('the failure has its chain', () => showsChain(page, isAt));
  await t.test('the Network panel follows the present', () => showsExchanges(page, devtools, isAt));
  assert.deepEqual(page.errors, []);
});

test('the list filters, pages, shows text as text, and opens a failure in one click', async (t) => {
  const failed = await recordSource(t, PROGRAM);
  const passed = readFileSync((await recordSource(t, '')).file);
  const library = await serveLibrary(t);
  const link = await library.push(failed.file, ['--project', MARKUP, '--commit', 'abc123']);
  for (let commit = 0; commit < 50; commit++)
    await library.upload(passed, { project: 'shop', commit });

  const page = await openPage(t, library.url);
  const rows = page.locator('tbody tr');
  const hasRows = (count) => eventually(async () => assert.equal(await rows.count(), count));
  await signIn(page, TOKEN);
  await hasRows(50);
  await page.getByRole('link', { name: 'Older' }).click();
  await hasRows(1);
  await page.getByRole('link', { name: `Error: ${MARKUP}-750` }).waitFor();
  assert.equal(await page.locator('main img, form img').count(), 0);

  await page.getByLabel('Project').selectOption('shop');
  await page.getByLabel('Commit').fill('4');
  await hasRows(11);
  page.on('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', { name: 'Delete' }).first().click();
  await hasRows(10);

  await page.goto(`${library.url}?failure=-750`);
  await hasRows(1);
  await page.getByRole('link', { name: '-750' }).click();
  await statusOf(page, 'main.js:5');
  assert.ok(page.url().startsWith(`${link}#at=`));

  await library.remove(idOf(link));
  await statusOf(page, 'The replay has ended');
  await page.reload();
  await page.getByRole('alert').filter({ hasText: 'no such recording' }).waitFor();
  assert.deepEqual(page.errors, []);
});
