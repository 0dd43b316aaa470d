// The serializer checks for termination by itself.
const { Worker } = require('node:worker_threads');

const source =
  "for (;;) require('node:worker_threads').parentPort.postMessage({ n: Math.random() })";
const worker = new Worker(source, { eval: true });
worker.once('message', async (first) => console.log(first, await worker.terminate()));
