const { Worker } = require('node:worker_threads');

const source = "require('node:worker_threads').parentPort.postMessage(Math.random()); for (;;);";
const worker = new Worker(source, { eval: true });
worker.on('message', async (draw) => console.log(draw, await worker.terminate()));
