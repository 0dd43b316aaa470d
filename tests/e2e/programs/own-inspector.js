const { Session } = require('node:inspector/promises');

(async () => {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  await session.post('Profiler.start');
  const expression = 'globalThis.made = { draw: Math.random() }';
  const { objectId } = (await session.post('Runtime.evaluate', { expression })).result;
  const { result } = await session.post('Runtime.getProperties', { objectId, ownProperties: true });
  const { profile } = await session.post('Profiler.stop');
  const coverage = await session.post('Profiler.takePreciseCoverage');
  console.log(result[0].value.value === globalThis.made.draw, profile.endTime, coverage.timestamp);
})();
