// Under each runner, the recording knows its tests, their failures, and what ran in which.
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { checkSuite } from './support/check-suite.mjs';
import { ROOT } from './support/command.mjs';
import { SUITES } from './support/suites.mjs';
import { leavingToMatrix } from './support/thorough.mjs';

describe('in its usual mode', { concurrency: 2 }, () => {
  for (const [runner, { modes }] of Object.entries(SUITES).filter(
    leavingToMatrix('ava', 'playwright'),
  )) {
    test(runner, (t) => checkSuite(t, runner, Object.keys(modes)[0], join(ROOT, 'node_modules')));
  }
});
