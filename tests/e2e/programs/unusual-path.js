const fs = require('node:fs');

const name = `${__dirname}/crème brûlée ${Math.random()}.js`;
fs.writeFileSync(name, 'module.exports = __filename;');
console.log(require(name), process.argv.slice(1), process.cwd());
