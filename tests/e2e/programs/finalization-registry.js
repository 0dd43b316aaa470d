const assert = require('node:assert');

const pending = new Set();
const registry = new FinalizationRegistry((index) => {
  assert.ok(pending.delete(index), `${index} was unregistered`);
  console.log('finalized', index);
});

const tokens = Array.from({ length: 64 }, () => ({}));
tokens.forEach((token, index) => {
  registry.register({}, index, token);
  pending.add(index);
});

// Some are unregistered while they live, and some may be dead already.
function unregisterOne() {
  const index = Math.floor(Math.random() * tokens.length);
  console.log('unregistered', index, registry.unregister(tokens[index]));
  pending.delete(index);
}

(function makeGarbage() {
  unregisterOne();
  globalThis.garbage = Array.from({ length: 8 }, () => new Array(150_000).fill(0));
  if (pending.size) setImmediate(makeGarbage);
})();
