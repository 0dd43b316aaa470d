// Reads 500 MB, or as many as it is told, in one call, and keeps them for a second.
const { openSync, readSync } = require('node:fs');

const content = Buffer.allocUnsafe(Number(process.argv[2] ?? 500) * 1e6);
readSync(openSync('/dev/zero'), content);
setTimeout(() => content.length, 1000);
