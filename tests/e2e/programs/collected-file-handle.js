const { open } = require('node:fs/promises');

require('node:v8').setFlagsFromString('--expose-gc');
const gc = require('node:vm').runInNewContext('gc');

const timer = setInterval(gc, 1);
const report = ({ message }) => {
  clearInterval(timer);
  console.log(message.slice(0, 30), Math.random());
};
process.removeAllListeners('warning').on('warning', report).on('uncaughtException', report);
open(__filename);
