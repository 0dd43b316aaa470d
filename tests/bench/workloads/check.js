// Type-checks TypeScript's default library, and then fails.
const ts = require('typescript');

const options = { noEmit: true, types: [] };
const program = ts.createProgram([ts.getDefaultLibFilePath(options)], options);
const problems = ts.getPreEmitDiagnostics(program);
throw new Error(`the end, after ${problems.length} problems`);
