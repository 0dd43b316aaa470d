// Fails about one run in four: node node_modules/mocha/bin/mocha.js examples/cart/cart.spec.js
'use strict';

const assert = require('node:assert/strict');
const { randomBytes, randomInt } = require('node:crypto');
const { setTimeout: sleep } = require('node:timers/promises');
const { Cart } = require('./cart');

const mug = { name: 'mug', cents: 900, grams: 400 };
const kettle = { name: 'kettle', cents: 3500, grams: 1600 };

/**
 * Stands in for a remote service, whose answers take a varying time.
 * @type {import('./cart').Carrier}
 */
const carrier = {
  async quote(grams) {
    await sleep(randomInt(5, 40));
    const quote = { id: randomBytes(3).toString('hex'), cents: 300 + grams / 4 };
    console.log(`    quote ${quote.id}: ${grams} g for ${quote.cents} cents`);
    return quote;
  },
};

describe('Cart', () => {
  it('costs nothing while it is empty', () => {
    assert.equal(new Cart(carrier).total(), 0);
  });

  it('charges shipping for everything in it', async () => {
    const cart = new Cart(carrier);
    const firstClick = cart.add(mug);
    await sleep(10);
    const secondClick = cart.add(kettle);
    await Promise.all([firstClick, secondClick]);

    const total = cart.total();
    assert.equal(total, 5250);
  });
});
