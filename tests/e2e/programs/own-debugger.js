const { Session } = require('node:inspector');

const session = new Session();
session.connect();
session.on('Console.messageAdded', ({ params }) => process.stdout.write(params.message.text));
session.on('Debugger.paused', ({ params: { callFrames } }) => {
  const { callFrameId } = callFrames[0];
  session.post('Debugger.evaluateOnCallFrame', { callFrameId, expression: 'drawn *= -1' });
  session.post('Debugger.resume');
});
session.post('Console.enable');
session.post('Debugger.enable');

const draw = new Function('let drawn = Math.random(); debugger; return drawn');
console.log(draw(), draw());
