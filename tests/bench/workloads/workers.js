// Two Workers that only compute.
const { Worker, isMainThread } = require('node:worker_threads');

if (isMainThread) {
  new Worker(__filename);
  new Worker(__filename);
} else {
  let state = 1;
  for (let i = 0; i < 5e8; i++) state = (Math.imul(state, 48271) + i) | 0;
  console.log(state);
}
