const { readFileSync } = require('node:fs');
const { Session } = require('node:inspector/promises');
const { text } = require('node:stream/consumers');
const v8 = require('node:v8');

(async () => {
  console.log(readFileSync(v8.writeHeapSnapshot()).length, Math.random());
  console.log((await text(v8.getHeapSnapshot())).length);

  const session = new Session();
  session.connect();
  let size = 0;
  session.on('HeapProfiler.addHeapSnapshotChunk', ({ params }) => (size += params.chunk.length));
  await session.post('HeapProfiler.collectGarbage');
  await session.post('HeapProfiler.takeHeapSnapshot');
  console.log('collected', size);
})();
