// The timeline page and its DevTools under real runners. One Chromium serves all, and each page has
// a fresh profile.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { checkoutLine, recordCheckout } from './support/checkout.mjs';
import { launchBrowser } from './support/devtools.mjs';
import { eventually } from './support/eventually.mjs';
import { openTimeline } from './support/timeline.mjs';

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const at = (name) => checkoutLine(name).text;

async function refusesBadLink(timeline) {
  await timeline.status.filter({ hasText: /test\.ts:/ }).waitFor();
  assert.match(await timeline.notice.textContent(), /^This is not where the link leads: .*garbage/);
  await timeline.button('Dismiss').click();
  await timeline.notice.waitFor({ state: 'hidden' });
}

async function listsTests(timeline) {
  const { page } = timeline;
  assert.deepEqual(await timeline.outline(), [
    'failed test/cart.test.ts',
    '  failed adds tax',
    '  passed adds an item',
    '  skipped gives a discount',
    'failed test/gift.test.ts',
    '  failed adds tax',
    '  passed Große Étrennes > are wrapped',
  ]);
  assert.match(await timeline.row('adds an item').textContent(), /\d m?s$/);
  const [runner, ...workers] = await timeline.lanes();
  assert.match(runner, /^(jest|vitest) /);
  const named = workers.filter((name) => name !== 'jest-worker'); // those only scan the project
  assert.deepEqual(named.sort(), ['cart.test.ts', 'gift.test.ts']);

  await timeline.row('adds tax').last().click();
  await timeline.isAt(at('gift fails'));
  await page.getByText('test/gift.test.ts:3 ·').waitFor();
  await timeline.row('adds tax').first().click();
  await timeline.isAt(at('cart fails'));

  await page.keyboard.press('Alt+f');
  await page.keyboard.type('GROSSE étrennes');
  assert.deepEqual(await timeline.outline(), [
    'passed test/gift.test.ts',
    '  passed Große Étrennes > are wrapped',
  ]);
  await page.keyboard.press('Enter');
  await timeline.isAt(at('wrapped'));
  await page.keyboard.press('Escape');
  await page.getByRole('treeitem', { name: 'are wrapped', selected: true }).waitFor();
}

async function keepsToTest(timeline) {
  await timeline.row('adds an item').click();
  await timeline.isAt(at('first'));
  const lanes = await timeline.lanes();
  await timeline.button('Only this test').click();
  assert.deepEqual(await timeline.lanes(), ['cart.test.ts']);
  await eventually(async () => {
    assert.deepEqual((await timeline.lines()).join().match(/added \w+/g), ['added tea']);
  });
  await timeline.page.keyboard.press('Alt+k');
  assert.deepEqual(await timeline.lanes(), lanes);
}

async function followsLoggedLine(timeline) {
  const { page, devtools } = timeline;
  const filter = page.getByRole('searchbox', { name: 'Filter the output' });
  await filter.fill('added jam');
  await filter.press('Enter');
  await timeline.isAt(at('log'));
  assert.doesNotMatch(await timeline.status.textContent(), /guess/);
  await page.getByText('test/cart.test.ts:11 ·').waitFor();
  await eventually(async () => assert.deepEqual(await devtools.frames(), [at('log'), at('jam')]));

  await devtools.showConsole();
  const tea = devtools.frame.locator('.console-message-text', { hasText: 'added tea' });
  await tea.locator('.console-object-preview').click();
  await tea
    .getByRole('treeitem')
    .filter({ hasText: /^\s*cents\s*:\s*300/ })
    .waitFor();

  await filter.fill('');
}

async function goesToFailure(timeline, file) {
  await timeline.row('adds tax').nth(['cart', 'gift'].indexOf(file)).click();
  await timeline.isAt(at(`${file} fails`));
}

async function takesWrittenNames({ devtools }) {
  await eventually(async () => assert.ok((await devtools.scopeNames()).includes('RATES')));
  assert.doesNotMatch((await devtools.scopeNames()).join(), /__vi|rates_1/);
  await devtools.enter('RATES.DE + 1000');
  await devtools.hasEntry('1019');
}

async function mapsStacksOnce(timeline) {
  await goesToFailure(timeline, 'cart');
  await timeline.devtools.enter(`new Error('from here')`);
  const entry = timeline.devtools.frame.locator('.console-message-text', {
    hasText: 'Error: from here',
  });
  await eventually(async () => {
    const places = (await entry.textContent()).match(/cart\.test\.ts:\d+/g);
    assert.deepEqual([...new Set(places)], [at('cart fails')]);
  });
}

async function takesConditions(timeline) {
  const { devtools } = timeline;
  await goesToFailure(timeline, 'cart');
  await devtools.openFile('src/cart.js');
  const condition = 'Add conditional breakpoint';
  await devtools.editBreakpoint(checkoutLine('tax').line, condition, 'RATES.US === 7');
  await devtools.editBreakpoint(checkoutLine('gross').line, condition, 'RATE.US');
  await devtools.enter('$reverse()');
  await timeline.isAt(at('tax'));
  await timeline.notice.filter({ hasText: /condition at cart\.js:12 .*ReferenceError/ }).waitFor();
  await devtools.removeBreakpoints();
}

async function listsFilesOnce({ devtools }) {
  const listed = devtools.frame.locator('.navigator-file-tree-item', { hasText: /cart|rates/ });
  await eventually(async () =>
    assert.deepEqual(await listed.allTextContents(), ['cart.js', 'rates.ts', 'cart.test.ts']),
  );
}

// By now the page has been to and fro between the two workers.
async function replaysWorkersOnce({ server }) {
  // Jobs have threads and debuggers of their own, on the same timelines.
  const opened = server.command.stderr.match(
    RegExp(` ${server.command.child.pid} debugger] opened process \\d+`, 'g'),
  );
  assert.ok(opened.length >= 2);
  assert.deepEqual(opened, [...new Set(opened)]);
}

async function showsEnds(timeline) {
  await timeline.page.keyboard.press('F8');
  await timeline.status.filter({ hasText: /^Reached the end · cart/ }).waitFor();
  await timeline.button('Start').click();
  await timeline.status.filter({ hasText: /^Reached the start · (cart|rates)\./ }).waitFor();
}

async function marksGuesses(timeline) {
  const { page } = timeline;
  const filter = page.getByRole('searchbox', { name: 'Filter the output' });
  await filter.fill('✓ adds an item');
  await page.getByRole('option').click();
  await timeline.isAt(at('first'));
  assert.match(await timeline.status.textContent(), /^A guess · /);
  await filter.fill('');

  const lane = page.getByRole('slider', { name: 'gift.test.ts' });
  await lane.press('End');
  await lane.press('Enter');
  await timeline.status.filter({ hasText: /^gift\.test\.ts:/ }).waitFor();
}

async function showsRefusals(timeline) {
  const { notice } = timeline;
  await goesToFailure(timeline, 'cart');
  await timeline.askLastChange('no such');
  await notice.filter({ hasText: 'names no place' }).waitFor();

  // By the time of this answer, the server has sent all that follows from the refusal.
  await timeline.devtools.enter('basket.total + 1');
  await timeline.devtools.hasEntry('401');
  assert.match(await notice.textContent(), /names no place/);
}

async function findsLastChanges(timeline) {
  // The box still holds the refused expression, which Alt+L selects.
  await timeline.askLastChange('basket.total');
  await timeline.isAt(at('sum'));

  // Only the caller has a `basket`.
  await timeline.devtools.selectFrame(at('jam'));
  await timeline.askLastChange('basket.items.length');
  await timeline.isAt(at('push'));
}

async function leavesFocus(timeline) {
  const { page, devtools } = timeline;
  const focused = () => page.evaluate(() => globalThis.document.activeElement.id);
  await timeline.button('Back out').focus();
  await page.keyboard.press('Enter');
  await timeline.isAt(at('jam'));
  await devtools.frame.locator('.cm-executionLine', { hasText: "'jam'" }).waitFor();
  await page.keyboard.press('F10');
  await timeline.isAt(at('cart fails'));
  assert.equal(await focused(), 'out');

  const source = devtools.editor;
  const lines = source.locator('.cm-line');
  const before = await lines.count();
  await lines.getByText('Cart', { exact: true }).first().click();
  assert.equal(await focused(), 'devtools');
  await page.keyboard.type('zzz\n');
  await page.keyboard.press('Tab');
  assert.equal(await lines.count(), before);
  assert.doesNotMatch(await devtools.source(), /zzz/);
  assert.equal(await source.evaluate((editor) => editor.matches(':focus')), false);

  await source.click();
  await page.keyboard.press('Alt+b');
  await timeline.isAt(at('jam'));
}

async function restsAfterLogpoint(timeline) {
  const { page, devtools } = timeline;
  await goesToFailure(timeline, 'cart');
  await devtools.showConsole();
  await devtools.editBreakpoint(checkoutLine('jam').line, 'Add logpoint', `'had', basket.total`);
  await devtools.hasEntry('had 0');
  await timeline.isAt(at('cart fails'));
  assert.equal(await page.getByRole('progressbar').isVisible(), false);
  assert.equal(await timeline.button('Stop').isVisible(), false);
}

async function explainsFailure(timeline) {
  const { page, devtools } = timeline;
  await timeline.button('Why it failed').click();
  await timeline.chainOf('adds tax');
  await timeline.steps(at('tax')).first().click();
  await timeline.isAt(at('tax'));

  // The first step leads back to the failure, and the chain stays all the while.
  await page.keyboard.press('Home');
  await page.keyboard.press('Enter');
  await timeline.isAt(at('cart fails'));
  await page.locator('.step[aria-current]:focus', { hasText: 'toBe(428)' }).waitFor();
  await eventually(async () => {
    const comments = (await devtools.linesThatRan()).map((line) => line.split('// ')[1]);
    assert.deepEqual(comments, ['basket', 'jam', 'cart fails']);
  });
}

async function explainsVariable(timeline) {
  const { devtools } = timeline;
  const names = devtools.frame.locator('.name-and-value > .name');
  await names.filter({ hasText: /^basket$/ }).click();
  await devtools.choose(names.filter({ hasText: /^total$/ }), 'Why basket.total?');
  await timeline.chainOf('basket.total');
  assert.equal(await timeline.steps(at('sum')).count(), 1);
  await timeline.button('Previous question').click();
  await timeline.chainOf('adds tax');
}

const UNDER_EACH_RUNNER = {
  'says that it did not follow a bad link': refusesBadLink,
  'lists files and tests, and leads to each': listsTests,
  'follows a logged line to its call, which the Console has too': followsLoggedLine,
  'takes names as they were written': takesWrittenNames,
  'lists each file once': listsFilesOnce,
  'keeps to one test': keepsToTest,
  "shows the written lines in an error's stack": mapsStacksOnce,
  'replays each worker once': replaysWorkersOnce,
};

// One runner is enough for these.
const CONTROLS = {
  "starts and ends in the user's code, and says so": showsEnds,
  'marks a guess as one, until a lane leads elsewhere': marksGuesses,
  'stops at a condition with an imported name, and tells of one that throws': takesConditions,
  'keeps a refusal in view': showsRefusals,
  'finds a last change in the selected frame': findsLastChanges,
  'leaves the focus and the source alone': leavesFocus,
  'rests after setting a logpoint': restsAfterLogpoint,
  'leads along the chain of a failure, and marks the lines that ran': explainsFailure,
  'says why a variable has its value': explainsVariable,
};

for (const [runner, steps] of Object.entries({
  jest: UNDER_EACH_RUNNER,
  vitest: { ...UNDER_EACH_RUNNER, ...CONTROLS },
})) {
  test(`the page under ${runner}`, async (t) => {
    const { file } = await recordCheckout(runner);
    const timeline = await openTimeline(t, file, { browser, hash: '#at=garbage' });
    // Each step starts where the last one ended, so none follows one that has failed.
    for (const [name, step] of Object.entries(steps)) {
      let hasPassed = false;
      await t.test(name, () => step(timeline).then(() => (hasPassed = true)));
      if (!hasPassed) return;
    }
    assert.deepEqual(timeline.page.errors, []);
  });
}
