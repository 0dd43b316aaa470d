// Their destructors take a lock, so which of them the collector has left must not differ.
const { promisify } = require('node:util');
const gzip = promisify(require('node:zlib').gzip);

(async () => {
  let size = 0;
  for (let i = 0; i < 300; i++) size += (await gzip(String(Math.random()).repeat(5000))).length;
  console.log(size, Math.random());
})();
