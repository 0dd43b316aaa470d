const v8 = require('node:v8');

globalThis.kept = Array.from({ length: Math.random() * 100_000 }, () => ({}));
console.log(v8.getHeapStatistics(), v8.getHeapSpaceStatistics(), v8.getHeapCodeStatistics());
console.log(process.memoryUsage());
