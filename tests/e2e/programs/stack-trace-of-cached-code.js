// In a Worker, Node's loader comes from the code cache, where its functions have other names.
const { Worker, isMainThread } = require('node:worker_threads');

if (isMainThread) new Worker(__filename);
else console.log(new Error(String(Math.random())).stack);
