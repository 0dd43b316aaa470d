// Nothing else keeps the loop alive, so V8's own task has to wake it.
const empty = new Uint8Array([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);
WebAssembly.compile(empty)
  .then((compiled) => WebAssembly.instantiate(compiled))
  .then(({ exports }) => console.log(exports, Math.random()));
