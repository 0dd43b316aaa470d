// The timeline page for Java's tests, and for more failures than get a point in a search.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from '../e2e/support/eventually.mjs';
import { linesOf, recordJUnit } from '../e2e/support/java.mjs';
import { recordProject } from '../e2e/support/record.mjs';
import { RUNNER_ARGV, runnerProject } from '../e2e/support/runners.mjs';
import { openTimeline } from '../e2e/support/timeline.mjs';

test("JUnit's tests are listed, and lead to their start", async (t) => {
  const { file } = await recordJUnit('frameworks/EdgesTest');
  const timeline = await openTimeline(t, file);
  assert.deepEqual(await timeline.lanes(), ['EdgesTest.java']);
  await timeline.row('sums').click();
  const start = `EdgesTest.java:${linesOf('frameworks/EdgesTest')('first')}`;
  await timeline.isAt(start);
  await eventually(async () => assert.deepEqual(await timeline.devtools.frames(), [start]));
  assert.deepEqual(timeline.page.errors, []);
});

test("a JUnit failure's chain leads to its cause, where any input can be asked why", async (t) => {
  const { file } = await recordJUnit('CausesTest');
  const at = (mark) => `CausesTest.java:${linesOf('CausesTest')(mark)}`;
  const timeline = await openTimeline(t, file, { wantsChain: true });
  const { page, devtools } = timeline;
  assert.match(await timeline.chainOf('acceptsSmallBodies'), /limit was 1/);
  await timeline.steps(at('leak')).click();
  await timeline.isAt(at('leak'));
  await timeline.chainOf('acceptsSmallBodies');

  await page.getByRole('searchbox', { name: 'Search the tests' }).fill('addsDeposits');
  await timeline.row('addsDeposits').click();
  await timeline.chainOf('addsDeposits');
  await timeline.steps(at('lost update')).first().click();
  await timeline.isAt(at('lost update'));
  await eventually(async () =>
    assert.ok((await devtools.linesThatRan()).includes('meanwhile.run();')),
  );
  await page
    .getByRole('button', { name: /^Why amount/ })
    .first()
    .click();
  assert.match(await timeline.chainOf('amount'), /30/);
  assert.deepEqual(page.errors, []);
});

test('a click goes to a failure that has no point yet', async (t) => {
  const source = `for (let i = 1; i <= 101; i++) it('case ' + i, () => {
    throw new Error('no row ' + i);
  });`;
  const { file } = await recordProject(t, runnerProject(source), RUNNER_ARGV.mocha);
  const timeline = await openTimeline(t, file);
  const { page, devtools } = timeline;
  const first = page.url();
  await page.getByRole('searchbox', { name: 'Search the tests' }).fill('case 101');
  await timeline.row('case 101').click();
  await page.waitForURL((url) => url.href !== first);
  await timeline.isAt('main.js:2');
  await eventually(async () => {
    await devtools.enter('i + 2000');
    assert.ok((await devtools.entries()).includes('2101'));
  });
});
