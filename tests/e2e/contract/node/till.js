// The twin of Till.java, with one test that passes and one that fails.
const { test } = require('node:test');

function price(cents) {
  return cents + 1; // price
}

test('passes', () => {
  price(1);
});

test('fails', () => {
  const cents = price(2);
  throw new RangeError('it costs ' + cents); // fail
});
