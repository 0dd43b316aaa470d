// Node stops them in the order of a set that is hashed by their addresses.
const { Worker } = require('node:worker_threads');

const source = 'setInterval(() => {}, 1)';
let online = 0;
for (let i = 0; i < 4; i++) {
  new Worker(source, { eval: true }).on('online', () => {
    console.log(i, Math.random());
    if (++online === 4) process.exit();
  });
}
