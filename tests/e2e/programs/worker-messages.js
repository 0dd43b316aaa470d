const { Worker, isMainThread, parentPort } = require('node:worker_threads');

if (isMainThread) {
  for (const name of 'ab') new Worker(__filename).on('message', (n) => console.log(name, n));
} else {
  for (let i = 0; i < 5; i++) setTimeout(() => parentPort.postMessage(Math.random()), i);
}
