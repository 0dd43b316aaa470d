// A small suite for each test runner, which says in its comments what reprise must find in it:
//
//   passed NAME   the test is declared on this line; likewise failed, skipped and flaky
//   at NAME       its failure opens here
//   later NAME    it fails again here
//   cause NAME    the error that its failure wraps was thrown here
//
// Each call of `note` gives the name of the test that it runs in.

const NOTE = `function note(test) {
  return test;
}
`;

const CJS = `const assert = require('node:assert');
const { note } = require('./note.cjs');
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));`;

const ESM = `import assert from 'node:assert';
import { note } from './note.cjs';
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));`;

/** What every runner with `describe` and `it` has. */
const cart = ({ before, after, skip, slow }) => `
describe('cart', () => {
  let running;
  afterEach(() => { running = 'none'; });
  ${before}(() => { note(null); });
  ${after}(() => { note(null); });
  it('expects', () => { // passed cart > expects
    assert.throws(() => { throw new Error('expected'); });
    note('cart > expects');
  });
  ${skip}('is left out', () => {}); // skipped cart > is left out
  it('sums', () => { // failed cart > sums
    const total = 2 + 2;
    assert.strictEqual(total, 5, 'wrong total'); // at cart > sums
  });
  for (const count of [1, 2]) {
    it('holds ' + count, async () => { // passed cart > holds 1 | passed cart > holds 2
      await pause(1);
      note('cart > holds ' + count);
    });
  }
  it('wraps', async () => { // failed cart > wraps
    try {
      await null;
      JSON.parse('{'); // cause cart > wraps
    } catch (cause) {
      throw new Error('no settings', { cause }); // at cart > wraps
    }
  });
  it('waits', ${slow[0]}async () => { // failed cart > waits
    running = 'waits';
    await new Promise(() => setTimeout(String, 300)); // at cart > waits
  }${slow[1]});
  describe('with hooks', () => {
    beforeEach(() => { note('cart > with hooks > runs them'); });
    afterEach(() => { note('cart > with hooks > runs them'); });
    it('runs them', () => { assert.ok(running); }); // passed cart > with hooks > runs them
  });
  describe('broken', () => {
    beforeEach(() => {
      throw new Error('no database'); // at cart > broken > never runs
    });
    it('never runs', () => {}); // failed cart > broken > never runs
  });
});`;

const retried = (declare) => `
let tries = 0;
${declare} // flaky settles
  assert.equal(++tries, 2);
});`;

/** The first starts first and ends last. */
const sideBySide = (declare, prefix = '') => `
${declare}('slow', async () => { // passed ${prefix}slow
  await pause(30);
  note('${prefix}slow');
  await new Promise((resolve) => setTimeout(() => resolve(note('${prefix}slow')), 30));
});
${declare}('quick', async () => { // passed ${prefix}quick
  note('${prefix}quick');
  await pause(45);
  note('${prefix}quick');
});`;

const other = (head) => `${head}
it('stands alone', () => { note('stands alone'); }); // passed stands alone`;

const MOCHA_WORDS = { before: 'before', after: 'after', skip: 'it.skip' };
const JEST_WORDS = { before: 'beforeAll', after: 'afterAll', skip: 'xit', slow: ['', ', 50'] };
const NODE_HEAD = `${CJS}
const { describe, it, before, after, beforeEach, afterEach } = require('node:test');`;
const VITEST_HEAD = `${ESM}
import { describe, it, expect, beforeAll, afterAll, beforeEach, afterEach } from 'vitest';`;

/** Each has its `files`, and the arguments of `node` for each of its `modes`, the usual first. */
export const SUITES = {
  'node:test': {
    modes: { 'in processes': ['--test', 'cart.test.js', 'other.test.js'] },
    files: {
      'other.test.js': other(NODE_HEAD),
      'cart.test.js': `${NODE_HEAD}
${cart({ ...MOCHA_WORDS, slow: ['{ timeout: 50 }, ', ''] })}
it('outer', async (t) => { // failed outer
  await t.test('inner', () => { // failed outer > inner
    note('outer > inner');
    assert.ok(false); // at outer > inner
  });
  note('outer');
});
it('is to do', { todo: true }, () => assert.ok(false)); // skipped is to do
describe('both', { concurrency: true }, () => {${sideBySide('it', 'both > ')}
});`,
    },
  },

  mocha: {
    modes: {
      serial: ['node_modules/.bin/mocha', '*.test.js'],
      parallel: ['node_modules/.bin/mocha', '--parallel', '--jobs', '2', '*.test.js'],
    },
    files: {
      'other.test.js': other(CJS),
      'cart.test.js': `${CJS}
${cart({ ...MOCHA_WORDS, slow: ['', ').timeout(50'] })}
${retried(`it('settles', function () { this.retries(1);`)}
it('calls back', (done) => { // failed calls back
  setTimeout(() => {
    note('calls back');
    done(new Error('never thrown')); // at calls back
  });
});
describe('closing', () => {
  after('close', () => {
    throw new Error('still open'); // at closing > "after all" hook: close for "opens"
  });
  it('opens', () => {}); // passed closing > opens
});`,
    },
  },

  jest: {
    modes: {
      'in workers': ['node_modules/jest/bin/jest.js', '--ci', '--no-cache', '--maxWorkers=2'],
      'in band': ['node_modules/jest/bin/jest.js', '--ci', '--no-cache', '--runInBand'],
    },
    files: {
      'package.json': '{}',
      'other.test.js': `${other(CJS)}
jest.retryTimes(1);
${retried(`it('settles', () => {`)}`,
      'cart.test.js': `${CJS}
${cart(JEST_WORDS)}
it('renders', () => { // failed renders
  expect('new').toMatchInlineSnapshot('"old"'); // at renders
  expect('newer').toMatchInlineSnapshot('"older"'); // later renders
});
it('counts', () => { // failed counts
  expect.assertions(1); // at counts
});
it('resolves', async () => { // failed resolves
  await expect(pause(1)).resolves.toBe(1); // at resolves
});
it.each([7])('takes %i', () => { note('takes 7'); }); // passed takes 7
it.todo('is to do'); // skipped is to do`,
    },
  },

  vitest: {
    modes: Object.fromEntries(
      ['forks', 'threads', 'vmForks', 'vmThreads'].map((pool) => [
        pool,
        ['node_modules/vitest/vitest.mjs', 'run', `--pool=${pool}`],
      ]),
    ),
    files: {
      'vitest.config.mjs': `export default { cacheDir: 'cache' };`,
      'other.test.mjs': other(VITEST_HEAD),
      'cart.test.ts': `${VITEST_HEAD}
interface Dropped {
  by: 'the compiler';
}
${cart({ ...JEST_WORDS, skip: 'it.skip' })}
${retried(`it('settles', { retry: 1 }, () => {`)}
it('is soft', () => { // failed is soft
  expect.soft(1).toBe(2); // at is soft
  note('is soft');
});
it.fails('is known to fail', () => assert.ok(false)); // passed is known to fail
describe.skip('later', () => {
  it('waits its turn', () => {}); // skipped later > waits its turn
});
${sideBySide('it.concurrent')}`,
    },
  },

  jasmine: {
    modes: {
      serial: ['node_modules/.bin/jasmine', '--random=false', '*.test.js'],
      parallel: ['node_modules/.bin/jasmine', '--parallel=2', 'other.test.js', 'soft.test.js'],
    },
    filesRun: { parallel: ['other.test.js', 'soft.test.js'] },
    files: {
      'other.test.js': other(CJS),
      'cart.test.js': `${CJS}\n${cart(JEST_WORDS)}`,
      'soft.test.js': `it('is soft', () => { // failed is soft
  expect(1).toBe(2); // at is soft
  expect(3).toBe(3);
  expect(4).toBe(5); // later is soft
});`,
    },
  },

  ava: {
    modes: {
      'in threads': ['node_modules/.bin/ava'],
      'in processes': ['node_modules/.bin/ava', '--no-worker-threads'],
    },
    files: {
      'package.json': '{ "ava": { "cache": false } }',
      'cart.test.mjs': `${ESM}
import test from 'ava';
test.before(() => { note(null); });
test.beforeEach((t) => { note(t.title.split(' for ')[1]); });
test('sums', (t) => { // failed sums
  note('sums');
  t.is(2 + 2, 5); // at sums
});
test('throws', async () => { // failed throws
  await pause(5);
  assert.ok(false); // at throws
});
test('waits', async (t) => { // failed waits
  t.timeout(50);
  await new Promise(() => setTimeout(String, 300)); // at waits
});
test('pauses', async (t) => { // passed pauses
  await pause(20);
  t.truthy(note('pauses'));
});
test.skip('is left out', () => {}); // skipped is left out
test.failing('is known to fail', (t) => t.fail()); // passed is known to fail`,
    },
  },

  cucumber: {
    modes: {
      serial: ['node_modules/.bin/cucumber-js', '--retry', '1'],
      parallel: ['node_modules/.bin/cucumber-js', '--retry', '1', '--parallel', '2'],
    },
    failedAttempts: 2,
    files: {
      'features/cart.feature': `Feature: cart
  Scenario: sums # failed cart > sums
    Then 2 and 2 make 5
  Scenario: settles # flaky cart > settles
    Then it settles
  Scenario: is left out # skipped cart > is left out
    Then it is skipped
  Scenario Outline: adds <a>
    Then <a> and 1 make <sum>
    Examples:
      | a | sum |
      | 1 | 2   | # passed cart > adds 1
      | 2 | 3   | # passed cart > adds 2
`,
      'features/steps.js': `${CJS.replace('./note', '../note')}
const { Before, Then } = require('@cucumber/cucumber');
Before(({ pickle }) => { note('cart > ' + pickle.name); });
Then('{int} and {int} make {int}', (a, b, sum) => {
  assert.equal(a + b, sum); // at cart > sums
});
let tries = 0;
Then('it settles', () => assert.equal(++tries, 2));
Then('it is skipped', () => 'skipped');`,
    },
  },

  playwright: {
    modes: { 'in workers': ['node_modules/.bin/playwright', 'test', '--workers=2'] },
    files: {
      'playwright.config.js': `module.exports = { reporter: 'line' };`,
      'other.spec.js': `const { test } = require('@playwright/test');
test.skip('is left out', () => {}); // skipped is left out`,
      'cart.spec.ts': `import { test, expect } from '@playwright/test';
import { note } from './note.cjs';
test.describe('cart', () => {
  test('adds', () => { note('cart > adds'); }); // passed cart > adds
  test('sums', async () => { // failed cart > sums
    expect.soft(2 + 2).toBe(5); // at cart > sums
    await expect(Promise.resolve(1)).resolves.toBe(2); // later cart > sums
  });
  test('waits', async () => { // failed cart > waits
    test.setTimeout(500);
    await new Promise(() => {}); // at cart > waits
  });
});
test.describe('again', () => {
  test.describe.configure({ retries: 1 });
  test('settles', ({}, { retry }) => expect(retry).toBe(1)); // flaky again > settles
});`,
    },
  },
};

for (const { files } of Object.values(SUITES)) files['note.cjs'] = `${NOTE}exports.note = note;\n`;
