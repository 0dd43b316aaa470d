const { createHash, randomFillSync } = require('node:crypto');

// Leaves the allocator's free lists dirty.
for (let count = 0; count < 200; count++) randomFillSync(Buffer.allocUnsafeSlow(50_000));
require('node:fs').readFileSync(__filename);

for (let count = 0; count < 20; count++) {
  const size = 1 + Math.floor(Math.random() * 2 ** count);
  console.log(size, createHash('sha256').update(Buffer.allocUnsafe(size)).digest('hex'));
}
