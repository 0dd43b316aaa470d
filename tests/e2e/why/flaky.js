// Each test fails for one of the usual reasons. A comment marks the line that `why` must blame.
const assert = require('node:assert');
const fs = require('node:fs');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');

const locale = { currency: 'EUR' };
const label = (amount) => `${amount} ${locale.currency}`;

test('shows dollars', () => {
  locale.currency = 'USD'; // leaked-state
  assert.equal(label(5), '5 USD');
});

test('leaked-state', () => {
  const text = label(7);
  assert.equal(text, '7 EUR');
});

test('stale-read', async () => {
  const stock = { left: 5 };
  async function reserve(ms) {
    const seen = stock.left; // stale-read
    await sleep(ms);
    stock.left = seen - 1;
  }
  await Promise.all([reserve(1), reserve(10)]);
  assert.equal(stock.left, 3);
});

test('out-of-order', async () => {
  const view = { shown: '' };
  async function search(word, ms) {
    const found = await sleep(ms, word.toUpperCase());
    view.shown = found; // out-of-order
  }
  await Promise.all([search('te', 10), search('tea', 1)]);
  assert.equal(view.shown, 'TEA');
});

function readPort(text) {
  let port = 80;
  try {
    port = JSON.parse(text).port; // swallowed-error
  } catch {
    // It has a default.
  }
  return port;
}

test('swallowed-error', () => {
  const port = readPort('{port: 8080}');
  assert.equal(port, 8080);
});

test('unfinished-call', () => {
  const draft = { isSaved: false };
  async function save() {
    await sleep(1);
    draft.isSaved = true;
  }
  save(); // unfinished-call
  assert.equal(draft.isSaved, true);
});

function approve(order, limit) {
  if (order.total < limit /* skipped-write */) {
    order.state = 'approved';
  }
}

test('skipped-write', () => {
  const order = { total: 50, state: 'new' };
  approve(order, 50);
  assert.equal(order.state, 'approved');
});

function newest(entries) {
  return entries.reverse()[0]; // changed-in-place
}

test('changed-in-place', () => {
  const entries = ['first', 'second'];
  newest(entries);
  assert.deepEqual({ oldest: entries[0] }, { oldest: 'first' });
});

test('clock', () => {
  const year = new Date().getUTCFullYear(); // clock
  assert.equal(year, 1999);
});

test('random', () => {
  const pick = Math.floor(Math.random() * 3); // random
  const sizes = ['small', 'medium', 'large'];
  assert.equal(sizes[pick], 'huge');
});

test('outside-input', () => {
  const settings = JSON.parse(fs.readFileSync('settings.json', 'utf8')); // outside-input
  assert.equal(settings.retries, 3);
});
