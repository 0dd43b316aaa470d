// Encrypted recordings: making them, and opening them with each command.
import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, readdirSync, statSync, watch, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { REPRISE, reprise, run, start } from './support/command.mjs';
import { eventually } from './support/eventually.mjs';
import { decrypt, makeKey } from './support/keys.mjs';
import { idOf, push, serveLibrary } from './support/library.mjs';
import { FAILS, SECRET, assertRedacted, writeScript } from './support/recipes.mjs';
import { recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const suite = { after };
const { file } = await recordSource(suite, FAILS, { env: { DEPLOY_TOKEN: SECRET } });
const [ann, bob, stranger] = await Promise.all(
  ['age', 'ssh', 'age'].map((kind) => makeKey(suite, kind)),
);
const forTheTeam = ['--recipient', bob.recipient, '--recipients-file', ann.recipientsFile];
const asAnn = { env: { REPRISE_IDENTITY: ann.identity } };
const encrypted = join(scratch(suite), 'team.reprise');
await succeeds(reprise(['redact', file, '-o', encrypted, ...forTheTeam]));

async function succeeds(running) {
  const result = await running;
  assert.equal(result.status, 0, result.stderr);
  return result;
}

async function assertDies(running, reason) {
  const { status, stdout, stderr } = await running;
  assert.deepEqual([status, stdout], [125, ''], stderr);
  assert.match(stderr, reason);
  assert.doesNotMatch(stderr, /AGE-SECRET-KEY-1/);
}

test('redact encrypts for age and SSH keys, and only for those', async (t) => {
  for (const key of [ann, bob]) {
    await assertRedacted(await decrypt(t, encrypted, key), /^the token is/);
  }
  await assert.rejects(decrypt(t, encrypted, stranger), /no identity matched/);
  assert.equal(statSync(encrypted).mode & 0o777, 0o600);
});

test('no plain file gets a name while a recording is decrypted and encrypted again', async (t) => {
  const folder = scratch(t);
  const named = new Set();
  const watcher = watch(folder, (kind, name) => kind === 'rename' && named.add(name));
  t.after(() => watcher.close());
  const args = ['redact', encrypted, '--identity', bob.identity, '-o', 'out', '-R', '-'];
  await succeeds(reprise(args, { cwd: folder, env: { TMPDIR: folder }, input: ann.recipient }));
  await eventually(() => assert.deepEqual([...named], ['out']));
  await assertRedacted(await decrypt(t, join(folder, 'out'), ann), /^the token is/);
});

test('each command answers as it does for the plain file, and changes nothing', async (t) => {
  const before = readFileSync(encrypted);
  const plain = await decrypt(t, encrypted, ann);
  for (const [command, ...args] of [
    ['info', '--json'],
    ['replay'],
    ['verify'],
    ['tests'],
    ['stack'],
    ['traffic'],
    ['log', '--at', 'main.js:2', '6 * 7'],
  ]) {
    const [wanted, found] = await Promise.all([
      reprise([command, plain, ...args]),
      reprise([command, encrypted, ...args, '--identity', ann.identity]),
    ]);
    assert.notEqual(found.status, 125, found.stderr);
    assert.deepEqual([found.status, found.stdout], [wanted.status, wanted.stdout], command);
  }
  await succeeds(reprise(['diff', encrypted, encrypted], asAnn));
  const debug = start(t, [REPRISE, 'debug', encrypted, '--port', '0', '--dap-port', '0'], asAnn);
  await debug.expect('stderr', /Timeline at/);
  assert.ok(before.equals(readFileSync(encrypted)));
});

test("an editor's configuration can name the identity", async (t) => {
  const adapter = start(t, [REPRISE, 'dap']);
  const requests = [
    ['initialize', { adapterID: 'reprise' }],
    ['launch', { recording: encrypted, identity: bob.identity }],
    ['configurationDone', {}],
  ];
  for (const [index, [command, args]] of requests.entries()) {
    const body = JSON.stringify({ seq: index + 1, type: 'request', command, arguments: args });
    adapter.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }
  await adapter.expect('stdout', /"event": ?"stopped"/);
});

test('a missing or wrong identity, a missing age and damage each have their message', async (t) => {
  const folder = scratch(t);
  const info = (identity, path = encrypted, env = {}) =>
    reprise(['info', path], { env: { REPRISE_IDENTITY: identity, ...env } });
  await assertDies(info(undefined), /is encrypted, and there is no identity.*--identity/);
  await assertDies(info(stranger.identity), /was not encrypted for this identity/);
  await assertDies(info(join(folder, 'absent')), /the identity .*absent cannot be read/);
  await assertDies(info(ann.recipientsFile), /not an age or SSH private key/);
  await assertDies(info(readFileSync(ann.identity, 'utf8')), /and not the key itself/);
  await assertDies(info(ann.identity, encrypted, { PATH: folder }), /need the program age/);

  const [bytes, other] = [readFileSync(encrypted), join(folder, 'other')];
  const flipped = Buffer.from(bytes);
  flipped[flipped.length >> 1] ^= 1;
  for (const damaged of [bytes.subarray(0, 60), bytes.subarray(0, -1), flipped]) {
    writeFileSync(other, damaged);
    await assertDies(info(ann.identity, other), /other is damaged or cut short/);
  }
  await succeeds(run(['age', '--armor', '-r', ann.recipient, '-o', other], { input: 'a letter' }));
  await assertDies(info(ann.identity, other), /other is not a recording/);
});

test('a bad recipient or a missing age is told before the recording is even opened', async (t) => {
  const cwd = scratch(t);
  const redact = (args, env) => reprise(['redact', 'absent', '-o', 'out', ...args], { cwd, env });
  for (const [args, reason, env] of [
    [['-r', '$(touch ran)'], /a recipient cannot be used.*\$\(touch ran\)/],
    [['-r', '--output=ran'], /a recipient cannot be used/],
    [['-r', ''], /a recipient cannot be used/],
    [['-r', readFileSync(ann.identity, 'utf8')], /was given a private one/],
    [['-R', ann.identity], /malformed recipient at line 3/],
    [['-R', '/dev/null'], /no recipients found/],
    [['-R', 'nobody'], /the recipients in nobody cannot be read/],
    [['-r', ann.recipient, '--unencrypted'], /cannot be combined/],
    [['-r', ann.recipient], /need the program age/, { PATH: cwd }],
  ])
    await assertDies(redact(args, env), reason);
  assert.deepEqual(readdirSync(cwd), []);
});

test('if age fails half way, the file at the output stays as it was', async (t) => {
  const [cwd, bin] = [scratch(t), scratch(t)];
  writeScript(join(bin, 'age'), '[ -n "$(head -c 6)" ] || exit 0\necho half; exit 1');
  writeFileSync(join(cwd, 'out'), 'older');
  const options = { cwd, env: { PATH: bin + delimiter + process.env.PATH } };
  const args = ['redact', file, '--force', '-o', 'out', ...forTheTeam];
  await assertDies(reprise(args, options), /cannot be written in encrypted form/);
  assert.deepEqual([readdirSync(cwd), readFileSync(join(cwd, 'out'), 'utf8')], [['out'], 'older']);
});

test('redact and pack do not turn an encrypted file into a plain one unasked', async (t) => {
  const folder = scratch(t);
  const [copy, out] = [join(folder, 'copy'), join(folder, 'out')];
  copyFileSync(encrypted, copy);
  await assertDies(reprise(['redact', copy, '-o', out], asAnn), /--recipient.*--unencrypted/);
  await assertDies(reprise(['pack', copy], asAnn), /name them again with --recipient/);
  assert.deepEqual(readdirSync(folder), ['copy']);
  assert.ok(readFileSync(copy).equals(readFileSync(encrypted)));

  await succeeds(reprise(['redact', copy, '-o', out, '--unencrypted'], asAnn));
  await assertRedacted(out, /^the token is/);
  await succeeds(reprise(['pack', copy, ...forTheTeam], asAnn));
  assert.ok(statSync(await decrypt(t, copy, bob)).size > statSync(process.execPath).size / 4);
});

test('a library takes an encrypted file only through push, which says what it does', async (t) => {
  const library = await serveLibrary(t);
  const { status, body } = await library.upload(readFileSync(encrypted));
  assert.equal(Math.floor(status / 100), 4);
  assert.match(body.error, /is encrypted.*reprise push/);
  await assertDies(push([encrypted, library.url, '--as-is']), /there is no identity/);
  assert.deepEqual(await library.list(), []);

  const { stdout, stderr } = await succeeds(push([encrypted, library.url], asAnn));
  assert.match(stderr, /the library gets it decrypted/);
  const plain = readFileSync(await decrypt(t, encrypted, ann));
  assert.ok(plain.equals(await library.download(idOf(stdout))));
});
