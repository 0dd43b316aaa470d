// Keeps replacing parts of a large heap for the given number of seconds, so that checkpoints share
// few pages. It works through ROUNDS equal slices of that time,
// and is busy for the given share of each.
const ROUNDS = 100;
const ENTRIES = 200_000;
const roundMs = (process.argv[2] * 1000) / ROUNDS;
const busyMs = roundMs * (process.argv[3] ?? 1);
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
    const deadline = Date.now() + busyMs; // round
    while (Date.now() < deadline) {
      replaceSome();
      await new Promise(setImmediate);
    }
    await new Promise((resolve) => setTimeout(resolve, roundMs - busyMs));
  }
  console.log(serial);
}

main();
