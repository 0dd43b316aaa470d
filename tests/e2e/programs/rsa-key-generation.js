// It asks OpenSSL's generator for its strength, which seeds it.
require('node:crypto').generateKeyPair('rsa', { modulusLength: 1024 }, (_, key) =>
  console.log(key.export({ format: 'jwk' }).n),
);
