// Keeps replacing parts of a large heap for the given number of seconds, so that checkpoints share
// few pages. It works through ROUNDS equal slices of that time.
const ROUNDS = 100;
const ENTRIES = 200_000;
const roundMs = (process.argv[2] * 1000) / ROUNDS;
const cache = new Map();
let serial = 0;

function replaceSome() {
  for (let i = 0; i < 5000; i++) {
    const key = Math.floor(Math.random() * ENTRIES);
    cache.set(key, { serial: serial++, label: `entry ${key}`, recent: [key, serial] });
  }
}

async function main() {
  for (let round = 0; round < ROUNDS; round++) {
    const deadline = Date.now() + roundMs; // round
    while (Date.now() < deadline) {
      replaceSome();
      await new Promise(setImmediate);
    }
  }
  console.log(serial);
}

main();
