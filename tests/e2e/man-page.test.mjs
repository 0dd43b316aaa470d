import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { BUILD, reprise, run } from './support/command.mjs';

const squeezed = (text) => text.replace(/^usage:|[\s`$]/g, '');

test('the man page has all that each command says of itself', async () => {
  const page = await run(['man', '--warnings', '-l', join(BUILD, 'packaging/reprise.1')], {
    env: { LC_ALL: 'C.UTF-8', MANWIDTH: '120', MAN_KEEP_FORMATTING: '' },
  });
  assert.deepEqual([page.status, page.stderr], [0, '']);
  const overview = await reprise(['--help']);
  const commands = overview.stdout.match(/(?<=^ {2})(?!reprise )\w+/gm);
  assert.ok(commands.includes('record'));
  for (const command of commands) {
    const { stdout } = await reprise([command, '--help']);
    for (const line of stdout.split('\n')) {
      assert.ok(squeezed(page.stdout).includes(squeezed(line)), `it lacks "${line}"`);
    }
  }
});
