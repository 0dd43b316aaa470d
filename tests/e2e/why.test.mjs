// `why` comes from a failed assertion to its cause, and says how sure it is.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { ask, frameAt, lineIn } from './support/questions.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER } from './support/runners.mjs';
import { writeFiles } from './support/shop.mjs';

const FLAKY = readFileSync(new URL('why/flaky.js', import.meta.url), 'utf8');

const SUMMARIES = {
  'leaked-state': /^`currency` was "USD", written at main.js:11 by the test "shows dollars", which/,
  'stale-read': /^`left` was read as 5 at main.js:23\. .* set it to 4 at main.js:25/,
  'out-of-order': /"TE" was begun first, but ended after the work that gave "TEA"/,
  'swallowed-error': /^An error at main.js:44 was caught.* SyntaxError/,
  'unfinished-call': /^The test went on without `save`.* had not yet written `isSaved`/,
  'skipped-write': /`order.total` \(50\) < `limit` \(50\) was false, so line 68 did not run/,
  'changed-in-place': /`reverse` changed `entries` in place/,
  clock: /depends on the clock/,
  random: /depends on chance/,
  'outside-input': /from the file .*settings.json/,
};

const recordFiles = (t, files) =>
  recordProject(t, (folder) => writeFiles(folder, files), ['node', 'main.js'], { env: OWN_RUNNER });

const causeOf = ({ steps, cause }) => steps[cause - 1];

test('the usual causes of flaky tests are recognised', async (t) => {
  const { file } = await recordFiles(t, { 'main.js': FLAKY, 'settings.json': '{"retries": 5}' });
  const lines = FLAKY.split('\n');
  for (const [pattern, summary] of Object.entries(SUMMARIES)) {
    await t.test(pattern, async () => {
      const chain = await ask('why', file, '--test', pattern);
      const marked = lines.findIndex((line) => new RegExp(`/[/*] ${pattern}\\b`).test(line)) + 1;
      assert.deepEqual([chain.pattern, causeOf(chain).line], [pattern, marked]);
      assert.match(chain.summary, summary);
      assert.ok(
        chain.steps.length <= 6,
        chain.steps.map((step) => step.line + step.text).join('\n'),
      );
    });
  }

  await t.test('a step has its test and its point, and names the input that it left', async () => {
    const chain = await ask('why', file);
    const { test: writer, point, line, source, value } = causeOf(chain);
    assert.deepEqual([writer, source, value], ['shows dollars', lines[line - 1].trim(), '"USD"']);
    assert.equal((await frameAt(file, point)).line, line);

    const choice = chain.steps.find(({ others }) => others.length);
    assert.deepEqual(choice.others, [{ expression: 'amount', value: '7' }]);
    const other = await ask('why', file, '--at', choice.point, 'amount');
    assert.deepEqual(other.steps.map((step) => step.source).slice(1), ['const text = label(7);']);
  });

  await t.test('people are told that the cause is only likely', async () => {
    const { stdout } = await reprise(['why', file]);
    assert.match(stdout, /\d\. main.js:11, at [\d.]+ {2}\[shows dollars\] {2}← the likely cause\n/);
  });
});

const FARES = `exports.fare = (age, km) => {
  let cents = 150 + 20 * km;
  if (km > 50) {
    cents -= 100;
  }
  if (age >= 65) {
    cents = cents / 20; // cause
  }
  return Math.round(cents);
};`;

const FARE_TESTS = `const { test } = require('node:test');
const assert = require('node:assert');
const { fare } = require('./fares.js');
test('near', () => assert.equal(fare(30, 5), 250));
test('senior, far', () => assert.equal(fare(70, 60), 625));
test('far', () => assert.equal(fare(30, 60), 1250));`;

test('of the lines behind a value, the one that passing tests did not run is blamed', async (t) => {
  const { file } = await recordFiles(t, { 'main.js': FARE_TESTS, 'fares.js': FARES });
  const chain = await ask('why', file);
  assert.deepEqual([causeOf(chain).line, chain.guessed], [lineIn(FARES, 'cause'), true]);
  assert.match(chain.summary, /The failing test ran that line, and 0 of 2 passing ones/);
});

// Like libraries that test HTTP servers, it makes its error early, and gives its verdict later.
const CHECKER = `exports.expectLater = (get, wanted) => {
  const early = new Error();
  return new Promise(setImmediate).then(() => {
    const found = get();
    if (found === wanted) return;
    const error = new Error(\`expected \${wanted}, got \${found}\`);
    throw Object.assign(error, { stack: error.message + early.stack.slice('Error'.length) });
  });
};`;

const LATE = `const { test } = require('node:test');
const { expectLater } = require('checker');
function greet(name) {
  return name.toLowerCase(); // cause
}
test('greets', () => expectLater(() => greet('Ada'), 'ADA'));`;

test('an assertion that gives its verdict later is followed to there', async (t) => {
  const { file } = await recordFiles(t, {
    'main.js': LATE,
    'node_modules/checker/index.js': CHECKER,
  });
  const chain = await ask('why', file);
  assert.match(chain.steps[0].text, /failed later with Error: expected ADA, got ada/);
  assert.equal(causeOf(chain).line, lineIn(LATE, 'cause'));
});

test('a run that passed, and a wrong expression, get clear errors', async (t) => {
  const { file } = await recordSource(t, 'const a = 1;\nconsole.log(a);');
  for (const [args, message] of [
    [[], /has no failure to explain/],
    [['a +'], /not an expression/],
    [['nothing'], /nothing is not defined/],
    [['--at', '1.0.99999999.0.0', 'a'], /no point/],
  ]) {
    const { status, stderr } = await reprise(['why', file, ...args]);
    assert.equal(status, 125);
    assert.match(stderr, message);
  }
});
