const fs = require('node:fs');

const pieces = () => [`${Math.random()}`, '', ' ', `${Math.random()}\n`].map((s) => Buffer.from(s));
fs.writevSync(1, pieces());
fs.writevSync(2, pieces());
fs.writev(fs.openSync('pieces', 'w'), pieces(), (error, size) =>
  console.log(error, size, fs.readFileSync('pieces', 'utf8')),
);
