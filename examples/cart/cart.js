'use strict';

/** @typedef {{ name: string, cents: number, grams: number }} Item */
/** @typedef {{ id: string, cents: number }} Quote */
/** @typedef {{ quote(grams: number): Promise<Quote> }} Carrier */

const PACKING_CENTS = 50;

/** A shopping cart that keeps its shipping price up to date. It has a bug. */
class Cart {
  /** @param {Carrier} carrier */
  constructor(carrier) {
    this.carrier = carrier;
    /** @type {Item[]} */
    this.items = [];
    this.shipping = 0;
  }

  /** @param {Item} item */
  async add(item) {
    this.items.push(item);
    const grams = this.sum('grams');
    const quote = await this.carrier.quote(grams);
    const shipping = quote.cents + PACKING_CENTS;
    this.shipping = shipping;
  }

  total() {
    return this.sum('cents') + this.shipping;
  }

  /** @param {'cents' | 'grams'} field */
  sum(field) {
    return this.items.reduce((sum, item) => sum + item[field], 0);
  }
}

module.exports = { Cart };
