// The twin of Spin.java. It computes for a while, and only then loads another file.
const { Worker, isMainThread } = require('node:worker_threads');

let sum = 0;

function spin() {
  for (let turn = 0; turn < 2e7; turn++) {
    sum ^= turn; // spin
  }
}

function main() {
  for (let round = 1; round <= 3; round++) {
    spin();
    console.log('round ' + round); // say
  }
  require('./relay.js').relay(() => sum);
  new Worker(__filename);
}

if (isMainThread) main();
