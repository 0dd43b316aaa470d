// Starts 200 processes, or as many as it is told, two at a time. Each loads the same package.
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');

let left = Number(process.argv[2] ?? 200);

async function breed() {
  const argv = ['--require', require.resolve('mocha'), '--print', 'process.pid'];
  while (left-- > 0) await promisify(execFile)(process.execPath, argv);
}

breed();
breed();
