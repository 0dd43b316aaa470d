// A recording loads Node's modules from its code cache, and a replay from source. A stack trace
// shows the name that V8 has inferred for each function, so those must be the same.
require('node:v8').setFlagsFromString('--allow-natives-syntax');
const inferredName = new Function('f', 'return %FunctionGetInferredName(f)');
const seen = new Set();

function show(value, depth) {
  if (Object(value) !== value || seen.has(value) || depth === 0) return;
  seen.add(value);
  if (typeof value === 'function' && inferredName(value)) console.log(inferredName(value));
  for (const { value: member } of Object.values(Object.getOwnPropertyDescriptors(value))) {
    show(member, depth - 1);
  }
}

for (const name of ['module', 'http', 'https', 'zlib', 'readline', 'child_process', 'dgram']) {
  show(require(name), 4);
}
if (require('node:worker_threads').isMainThread) {
  console.log(Math.random());
  new (require('node:worker_threads').Worker)(__filename);
}
