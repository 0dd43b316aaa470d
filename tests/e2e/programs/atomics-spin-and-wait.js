const { Worker, isMainThread, workerData } = require('node:worker_threads');

if (isMainThread) {
  const words = new Int32Array(new SharedArrayBuffer(12));
  const worker = new Worker(__filename, { workerData: words });
  const later = Atomics.waitAsync(words, 2, 0).value;
  worker.on('online', () => {
    let spins = 0;
    while (!Atomics.load(words, 0)) spins++;
    console.log(spins, Math.random(), Atomics.wait(words, 1, 0));
  });
  later.then((outcome) => console.log('async', outcome));
} else {
  Atomics.store(workerData, 0, 1);
  for (const index of [1, 2]) {
    Atomics.store(workerData, index, 1);
    Atomics.notify(workerData, index);
  }
  setTimeout(() => {}, 20);
}
