// V8 terminates it, as it does the REPL's previews.
const session = new (require('node:inspector').Session)();
session.connect();
const request = { expression: 'globalThis.changed = 1', throwOnSideEffect: true };
session.post('Runtime.evaluate', request, (_, { result }) =>
  console.log(result.className, Math.random()),
);
