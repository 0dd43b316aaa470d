const dns = require('node:dns');

for (let index = 0; index < 8; index++) {
  dns.lookup('localhost', { all: true }, (error, addresses) => {
    if (error) throw error;
    console.log(index, addresses, performance.now());
  });
}
