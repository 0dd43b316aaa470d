// Does little but system calls, 200,000 or as many as it is told.
const { statSync } = require('node:fs');

let newest = 0;
for (let left = Number(process.argv[2] ?? 200_000); left > 0; left--) {
  newest = Math.max(newest, statSync(__dirname).mtimeMs);
}
console.log(newest);
