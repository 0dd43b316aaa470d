// Whether V8 writes a number as a double, or an array as sparse, depends on its compilers.
const { createHash } = require('node:crypto');
const v8 = require('node:v8');

class Boxing extends v8.DefaultSerializer {
  _writeHostObject(view) {
    this.writeUint32(view.length);
    this.writeValue({ first: view[0], text: 'ω' });
    this.writeRawBytes(Buffer.from('V'));
  }
}

const doubles = new Float64Array([Math.floor(Math.random() * 1e6), -7]);
const others = [
  ...[null, undefined, true, false, -0, 2 ** 31, -(2n ** 70n), new Date(5), /é€/gu],
  ...[Object(1), Object('€'), Object(2n), Object(true), new Set([1]), new Map([[1, [2]]])],
  ...[new ArrayBuffer(3, { maxByteLength: 9 }), new RangeError('€', { cause: [1] }), doubles],
  Object.assign(new Array(9), { 2: 'x', name: 1 }),
];
const hash = createHash('sha1');
function round(i) {
  const grown = [];
  grown.push(i % 50 === 3 ? 0.5 : i);
  const mapped = Object.assign(
    [i, 2, 3].map((n) => n + 1),
    { name: '€' },
  );
  return [doubles[i % 2], grown, mapped, 'é€'.slice(0, 1), '€'];
}
for (let i = 0; i < 50_000; i++) {
  const value = round(i);
  if (i > 60 && i % 997) continue;
  for (const Serializer of [v8.Serializer, v8.DefaultSerializer, Boxing]) {
    const serializer = new Serializer();
    serializer.writeValue([value, others, doubles.subarray(1), value]);
    hash.update(serializer.releaseBuffer());
  }
}
console.log(hash.digest('hex'));
