// The twin of Ledger.java. A comment at the end of a line is the name by which tests know it.
const { relay } = require('./relay.js');

let tick = 0;
let sum = 0;

class Account {
  cents = 0;

  add(amount) {
    const before = this.cents; // enter
    this.cents = before + amount; // write
    return this.cents; // return
  }
}

function descend(depth) {
  tick += 1; // descend
  if (depth > 0) {
    sum += descend(depth - 1);
    tick += 1; // ascend
  }
  return depth;
}

function maze() {
  tick += 1; // mazeStart
  while (tick < 20) {
    sum += descend(tick % 3);
    tick += 1; // turn
  }
  tick += sum; // mazeEnd
}

function callback() {
  return 1; // callback
}

function refuse(word) {
  throw new RangeError(word); // throw
}

function main() {
  const account = new Account(); // make
  const other = new Account();
  let total = 0;
  for (let round = 1; round <= 5; round++) {
    total = account.add(10 * round); // call
    console.log('round ' + round); // say
  }
  other.cents = total; // copy
  maze();
  relay(callback); // relay
  total += 1; // relayed
  try {
    refuse('early');
  } catch {
    total += 1;
  }
  console.log('drawn ' + Math.floor(Math.random() * 1e9) + ' ' + total); // draw
  throw new RangeError('late'); // fail
}

main();
