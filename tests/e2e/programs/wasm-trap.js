const assert = require('node:assert');

// (memory 1) (func (export "f") (param i32) (result i32) local.get 0 i32.load)
const bytes = Buffer.from(
  '0061736d01000000' +
    '01060160017f017f' +
    '03020100' +
    '0503010001' +
    '07050101660000' +
    '0a0901070020002802000b',
  'hex',
);
const load = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f;

// V8 finds a load outside the memory by catching SIGSEGV.
for (let count = 0; count < 3; count++) {
  const address = 2 ** 16 + Math.floor(Math.random() * 2 ** 30);
  assert.throws(() => load(address), /out of bounds/);
  console.log(address, load(0));
}
