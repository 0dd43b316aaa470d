const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');

const program =
  'trace_events.createTracing({ categories: ["node.fs.sync"] }).enable(); fs.statSync(".")';
execFileSync(process.execPath, ['--trace-event-categories=v8', '-e', program]);
const { traceEvents } = JSON.parse(readFileSync('node_trace.1.log', 'utf8'));
console.log(traceEvents.find(({ name }) => name === 'fs.sync.stat').ts);
