// The twin of Stock.java. A comment at the end of a line is the name by which tests know it.
class Shelf {
  count = 1; // first
}

function twice(number) {
  return 2 * number;
}

function fill(shelf, slots) {
  for (let i = 0; i < 10000; i++) shelf.count += 1; // loop
  shelf.count = twice(4); // call
  slots.fill(7); // library
}

function refuse(word) {
  try {
    throw new RangeError(word); // throw
  } finally {
    twice(1);
  }
}

function report(shelf, slots, left) {
  left += shelf.count; // add
  left = twice(left); // double
  try {
    refuse('early');
  } catch {
    twice(1);
  }
  try {
    new URL('nowhere'); // parse
  } catch {
    twice(1);
  }
  throw new RangeError('late ' + left + slots.length); // fail
}

const slots = [0, 0];
const shelf = new Shelf();
fill(new Shelf(), [0]);
fill(shelf, slots);
report(shelf, slots, 3);
