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
charge();`;

const statusOf = (page, pattern) => page.getByRole('status').filter({ hasText: pattern }).waitFor();

async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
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
  await statusOf(page, 'main.js:4');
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
