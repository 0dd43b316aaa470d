// Records one of the suites, and compares what reprise finds with what its comments say.
import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ask, askForLines, frameAt } from './questions.mjs';
import { recordProject } from './record.mjs';
import { OWN_RUNNER } from './runners.mjs';
import { SUITES } from './suites.mjs';

const CLAIMS = / (?:\/\/|#) ((?:passed|failed|skipped|flaky|at|later|cause) .*)$/;

/** Gives `[word, name, 'file:line']` for each claim. */
function claimsIn(files) {
  return Object.entries(files).flatMap(([file, text]) =>
    text.split('\n').flatMap((line, index) =>
      (CLAIMS.exec(line)?.[1].split(' | ') ?? []).map((claim) => {
        const [, word, name] = /(\w+) (.*)/.exec(claim);
        return [word, name, `${file}:${index + 1}`];
      }),
    ),
  );
}

const sorted = (rows) => rows.map((row) => row.join(' | ')).sort();

/** `modules` is the node_modules folder that has the runner. Resolves to the recording. */
export async function checkSuite(t, runner, mode, modules, node = 'node') {
  const { files, modes, filesRun, failedAttempts = 1 } = SUITES[runner];
  const fill = (folder) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      // Gherkin takes a comment only on a line of its own.
      writeFileSync(join(folder, name), text.replaceAll(/ # .*/g, ''));
    }
    symlinkSync(modules, join(folder, 'node_modules'));
  };
  const recorded = await recordProject(t, fill, [node, ...modes[mode]], { env: OWN_RUNNER });
  const { file, folder, stderr } = recorded;
  assert.doesNotMatch(stderr, /^reprise: (cannot|process|the recording of)/m);
  const placeOf = ({ file: path, line }) => `${path && relative(folder, path)}:${line}`;
  const claims = claimsIn(files).filter(
    ([, , place]) => filesRun?.[mode]?.includes(place.split(':')[0]) ?? true,
  );
  const isPlace = ([word]) => ['at', 'later', 'cause'].includes(word);

  const tests = await askForLines('tests', file);
  const attempts = { flaky: 2, failed: failedAttempts };
  assert.deepEqual(
    sorted(tests.map((test) => [test.status, test.name, placeOf(test), test.attempts])),
    sorted(claims.filter((claim) => !isPlace(claim)).map((row) => [...row, attempts[row[0]] ?? 1])),
  );

  const { failures } = await ask('info', file);
  assert.deepEqual(
    sorted(
      failures.flatMap((failure) => [
        [failure.guessed ? 'guessed' : 'at', failure.test ?? failure.message, placeOf(failure)],
        ...failure.related.map((error) => [error.relation, failure.test, placeOf(error)]),
      ]),
    ),
    sorted(claims.filter(isPlace)),
  );
  const top = await frameAt(file, failures[0].point);
  assert.deepEqual([top.url, top.line], [`file://${failures[0].file}`, failures[0].line]);

  const hits = await askForLines('log', file, '--at', 'note.cjs:2', 'test');
  assert.ok(hits.length > 0);
  assert.deepEqual(
    hits.map(({ test }) => test),
    hits.map(({ value }) => value),
  );
  return { ...recorded, tests };
}
