// OpenSSL draws the salt through RAND_bytes.
const { privateKey } = require('node:crypto').generateKeyPairSync('ec', { namedCurve: 'P-256' });
const options = { type: 'sec1', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'example' };
console.log(privateKey.export(options));
