// Two verdicts with no other event between them.
const { compileFunction } = require('node:vm');

const { cachedData } = compileFunction('return 1', [], { produceCachedData: true });
const rejected = (source) => compileFunction(source, [], { cachedData }).cachedDataRejected;
console.log(rejected('return 1'), rejected('return 100'), Math.random());
