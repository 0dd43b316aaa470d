// Where a Buffer lies in its pool can depend on the pool's address.
const offsets = Array.from({ length: 40 }, (_, count) => {
  Buffer.poolSize = 1000 + 16 * count;
  return Array.from({ length: 200 }, () => Buffer.allocUnsafe(400)).at(-1).byteOffset;
});
console.log(offsets.join(), Math.random());
