const fs = require('node:fs/promises');

for (let index = 0; index < 24; index++) {
  const name = `file-${index}`;
  fs.writeFile(name, Buffer.alloc(Math.random() * 100_000))
    .then(() => fs.stat(name))
    .then(({ size, mtimeMs }) => console.log(name, size, mtimeMs));
}
