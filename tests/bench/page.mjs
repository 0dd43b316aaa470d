// How soon the timeline page is drawn, for a large suite and for a small one.
import assert from 'node:assert/strict';
import { launchBrowser, openPage } from '../e2e/support/devtools.mjs';
import { recordProject } from '../e2e/support/record.mjs';
import { RUNNER_ARGV, runnerProject } from '../e2e/support/runners.mjs';
import { serve } from '../e2e/support/server.mjs';
import { writeFiles } from '../e2e/support/shop.mjs';
import { percentile } from './measure.mjs';

const ROUNDS = 7;
const TESTS_PER_FILE = 100;

// Each test prints a line, and the first one fails.
const testsOf = (file) => `describe('part ${file}', () => {
  for (let i = 0; i < ${TESTS_PER_FILE}; i++) {
    it('handles case ' + i, () => require('node:assert').ok(${file} + i));
  }
});`;

async function recordSuite(t, count) {
  const files = Array.from({ length: count / TESTS_PER_FILE }, (_, file) => [
    `test/part-${file}.js`,
    testsOf(file),
  ]);
  const fill = (folder) => {
    runnerProject('')(folder);
    writeFiles(folder, Object.fromEntries(files));
  };
  return (await recordProject(t, fill, [...RUNNER_ARGV.mocha, 'test'])).file;
}

// The server and the profile are new, and the page is asked for as soon as its address is printed.
async function timeDrawing(t, browser, file, count) {
  const { timeline, command } = await serve(t, file);
  const page = await openPage(t, 'about:blank', { browser });
  await page.addInitScript(() => {
    const { document, requestAnimationFrame } = globalThis;
    const parts = ['#tree [role=treeitem]', '#lanes [role=slider]', '#output [role=option]'];
    globalThis.drawn = new Promise(function look(resolve) {
      const isThere = parts.every((part) => document.querySelector(part));
      requestAnimationFrame(() =>
        isThere ? setTimeout(() => resolve(performance.now())) : look(resolve),
      );
    });
  });
  await page.goto(timeline, { waitUntil: 'commit' });
  const ms = await page.evaluate(() => globalThis.drawn);
  assert.equal(
    await page.locator('#test-count').textContent(),
    `${count.toLocaleString('en')} tests`,
  );
  await page.close();
  await command.stop();
  return ms;
}

export default {
  async 'page-tests'(t) {
    const browser = await launchBrowser();
    t.after(() => browser.close());
    const suites = [];
    for (const count of [200, 20_000]) {
      suites.push({ count, file: await recordSuite(t, count), times: [] });
    }
    for (let round = 0; round < ROUNDS; round++) {
      for (const { count, file, times } of suites) {
        times.push(await timeDrawing(t, browser, file, count));
      }
    }
    const [reference, measured] = suites.map(({ times }) => percentile(times, 50));
    return { measured, reference, against: '200 tests', limit: 2 * reference, target: '2x' };
  },
};
