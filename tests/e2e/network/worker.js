const { parentPort, workerData } = require('node:worker_threads');

const asked = fetch(`${workerData}/worker`); // worker
asked.then((response) => response.text()).then((body) => parentPort.postMessage(body));
