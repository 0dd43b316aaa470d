const crypto = require('node:crypto');

console.log(crypto.randomBytes(16), crypto.randomUUID(), crypto.randomInt(2 ** 40));
console.log(crypto.getRandomValues(new Uint32Array(4)));
console.log(crypto.generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' }));
crypto.randomBytes(16, (error, bytes) => console.log(error, bytes));
