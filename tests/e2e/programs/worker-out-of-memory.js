const { Worker } = require('node:worker_threads');

const source =
  'for (const kept = []; ; ) kept.push(new Array(1000).fill(kept.length % 99 || Date.now()))';
new Worker(source, { eval: true, resourceLimits: { maxOldGenerationSizeMb: 16 } }).on(
  'error',
  (error) => console.log(error.code, Math.random()),
);
