// Each line with a mark invites a sentence that is not true.
const same = (value) => value;

function sorted(order, weight, size) {
  // prettier-ignore
  if (weight > 0 && // both
      size > 0) {
    same(order);
  } else {
    order.lines.push('odd');
  }
  return order;
}

function greatest(numbers) {
  let best = 0;
  for (const number of numbers) {
    // prettier-ignore
    if (number > best) { // round
      best = number;
    }
  }
  return best;
}

function seven(count) {
  // prettier-ignore
  const next = count + 1, product = count * 7; // declarators
  same(next);
  return product;
}

function scaled(été, factor = 3) {
  return factor * été; // accents
}

const names = new Map();
names.set(7, 'seven'); // entry
const lines = sorted({ lines: [] }, 1, 0).lines.length;
const highest = greatest([3, 9, 2]);
const rest = seven(2) + scaled(5) + names.get(7);
const total = lines + highest + rest;
require('node:assert').equal(total, 0); // assertion
