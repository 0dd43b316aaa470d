// Checks what `why` says of a wait against the comments in its program.
import assert from 'node:assert/strict';
import { ask } from './questions.mjs';

/**
 * The chain of the test `name` starts on the line marked `// wait: NAME`, blames the one marked
 * `// cause: NAME`, and has each line with another mark for that name. Resolves to the answer.
 */
export async function assertExplains({ file, source, name, pattern, summary }) {
  const marks = source
    .split('\n')
    .flatMap((text, index) =>
      [...text.matchAll(/\/[/*] (\w+): (\w+)/g)]
        .filter((match) => match[2] === name)
        .map((match) => ({ role: match[1], line: index + 1 })),
    );
  const lineOf = (role) => marks.find((mark) => mark.role === role).line;
  const answer = await ask('why', file, '--test', name);
  const lines = answer.steps.map(({ line }) => line);
  const shown = JSON.stringify(answer, null, 1);
  assert.equal(lines[0], lineOf('wait'), shown);
  assert.equal(lines[answer.cause - 1], lineOf('cause'), shown);
  for (const { line } of marks) assert.ok(lines.includes(line), shown);
  assert.equal(answer.pattern, pattern);
  assert.match(answer.summary, summary);
  return answer;
}
