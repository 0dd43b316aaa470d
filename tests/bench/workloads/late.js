// Computes for about two seconds, and then fails because of a setting that was changed before that.
const assert = require('node:assert');

const settings = { rate: 20 };

function book(totals, order) {
  const customer = `customer ${order % 1000}`;
  totals.set(customer, (totals.get(customer) ?? 0) + (order % 7));
}

settings.rate = 2; // cause
const totals = new Map();
for (let order = 0; order < 2e7; order++) book(totals, order);
const tax = (totals.size * settings.rate) / 100;
assert.strictEqual(tax, 200, 'the end');
