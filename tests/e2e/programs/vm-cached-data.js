const { createHash } = require('node:crypto');
const vm = require('node:vm');

const source = `(function twice(x) { return 2 * x; })(${Math.random()})`;
const cachedData = new vm.Script(source).createCachedData();
console.log(cachedData.length, createHash('sha256').update(cachedData).digest('hex'));

// V8 checks a cache against the length of the source.
for (const text of [source, `${source} + 1`]) {
  const script = new vm.Script(text, { cachedData, filename: 'cached.js' });
  console.log(script.cachedDataRejected, script.runInThisContext());
}
