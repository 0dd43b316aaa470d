// A promise is destroyed when the collector finds it.
let destroyed = 0;
require('node:async_hooks')
  .createHook({ destroy: () => destroyed++ })
  .enable();

const counts = [];
(function round() {
  for (let i = 0; i < 5000; i++) Promise.resolve(new Array(200));
  if (counts.push(destroyed) < 30) setImmediate(round);
  else console.log(counts.join(' '), Math.random());
})();
