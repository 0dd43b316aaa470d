// Each evaluation with a time limit leaves a delayed task, as the REPL's previews do.
const session = new (require('node:inspector').Session)();
session.connect();
for (let i = 0; i < 20; i++)
  session.post(
    'Runtime.evaluate',
    { expression: 'Math.random()', timeout: 2000 },
    (_, { result }) => console.log(result.value),
  );
