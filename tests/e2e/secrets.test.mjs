// Secrets are named and never printed, and `redact` removes them.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { reprise, run, tool } from './support/command.mjs';
import { assertReplays, infoOf, recordProject, recordSource } from './support/record.mjs';
import { contentOf, made, redact } from './support/secrets.mjs';
import { serve } from './support/server.mjs';
import { attach } from './support/travel.mjs';

/** Records a program that reads these files, and prints nothing. */
function recordReading(t, files) {
  const fill = (folder) => files.forEach((text, i) => writeFileSync(join(folder, `${i}`), text));
  const program = `for (const name of fs.readdirSync('.')) fs.readFileSync(name)`;
  return recordProject(t, fill, ['node', '-e', program]);
}

/** The copy replays exactly, and has none of the values, which the original has. */
async function assertRemoved(file, values, ...flags) {
  const { status, copy, stderr } = await redact(file, ...flags);
  assert.equal(status, 0, stderr);
  const held = (content) => values.filter((value) => content.includes(value));
  assert.deepEqual([held(await contentOf(file)), held(await contentOf(copy))], [values, []]);
  return copy;
}

describe('secrets', { concurrency: 2 }, () => {
  test('are found wherever they come in, and are gone from the copy', async (t) => {
    const { privateKey } = generateKeyPairSync('ed25519', {
      privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    });
    const values = {
      '//registry.example/:_authToken': made('npmrc'),
      '--api-key': made('option'),
      DATABASE_URL: made('url', 12),
      DEPLOY_TOKEN: `${made('env')}/+=`,
      PGPASSWORD: 'tr0ub4dor&3',
      STRIPE_SECRET: made('dotenv'),
      'a GitHub token': `ghp_${made('shape', 36)}`,
      'a private key': privateKey.split('\n')[1].slice(-40),
      clientSecret: made('json'),
      smtp_password: made('yaml'),
    };
    const files = {
      '.env': `\ufeff# keys\r\nMODE=test\r\nexport STRIPE_SECRET="${values.STRIPE_SECRET}" # live\r\n`,
      '.npmrc': `//registry.example/:_authToken=${values['//registry.example/:_authToken']}`,
      'config.json': JSON.stringify({ oauth: { clientSecret: values.clientSecret } }, null, 2),
      'mail.yml': `mail:\n  smtp_password: ${values.smtp_password}\n`,
      'key.pem': privateKey,
      'notes.txt': `${'Some words. '.repeat(9000)} use ${values['a GitHub token']}.`,
      'package.json': JSON.stringify(
        { name: 'a', dependencies: { 'auth-token': '^1.2.3' } },
        null,
        2,
      ),
      'code.js': 'token = next();\nconst password = readPassword();\n',
    };
    const fill = (folder) => {
      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    };
    const env = {
      DATABASE_URL: `postgres://app:${values.DATABASE_URL}@db/shop`,
      DEPLOY_TOKEN: values.DEPLOY_TOKEN,
      PGPASSWORD: values.PGPASSWORD,
      TOKEN_FILE: 'tokens/first',
      CACHE_KEY: 'linux-1234abcd',
      USE_PASSWORD: 'true',
    };
    const program = `for (const name of ${JSON.stringify(Object.keys(files))}) console.log(fs.readFileSync(name, 'utf8').slice(-200));
      throw new Error('refused ' + process.env.DEPLOY_TOKEN.slice(0, 20) + ' ' + process.env.PGPASSWORD);`;
    const argv = ['node', '-e', program, '--', '--api-key', values['--api-key']];
    const { file, stderr } = await recordProject(t, fill, argv, { env });

    assert.deepEqual((await infoOf(file)).secrets, Object.keys(values).sort());
    const said = stderr.match(/^reprise: .*/gm).join('\n');
    assert.match(said, /holds secrets.*DEPLOY_TOKEN.* and \d more$/m);
    assert.match(said, /refused \*{20} \*{11}( \(|$)/m);
    const places = (await infoOf(file)).secretPlaces.map(({ name, place }) => `${name} ${place}`);
    for (const place of [
      'DEPLOY_TOKEN the environment',
      '--api-key the arguments',
      'STRIPE_SECRET .env',
    ])
      assert.ok(places.includes(place), places.join('\n'));
    const printed =
      said + (await reprise(['info', file])).stdout + JSON.stringify(await infoOf(file));
    const { status, copy, stderr: told } = await redact(file);
    assert.equal(status, 0, told);
    const [before, after] = [await contentOf(file), await contentOf(copy)];
    for (const [name, value] of Object.entries(values)) {
      const part = value.slice(0, 12);
      assert.deepEqual(
        [before, after, printed].map((text) => text.includes(part)),
        [true, false, false],
        name,
      );
    }
    const { failures } = await infoOf(copy);
    assert.match(failures[0].message, /refused defaced/);
    assert.equal((await reprise(['verify', copy])).status, 0);
  });

  test('are replaced alike in what is sent, received, encoded and cut in two', async (t) => {
    const source = `
      const secret = process.env.API_TOKEN;
      const forms = [secret, btoa('me:' + secret), btoa('you:' + secret), encodeURIComponent(secret)];
      const { execFileSync } = require('node:child_process');
      const fs = require('node:fs');
      for (const form of forms) console.log(execFileSync('cat', { input: form, encoding: 'utf8' }) === form);
      fs.writeFileSync('kept', secret);
      const [file, bytes] = [fs.openSync('kept'), Buffer.alloc(secret.length)];
      fs.readSync(file, bytes, 0, 15);
      fs.readSync(file, bytes, 15, secret.length - 15);
      console.log(String(bytes) === secret, secret.toUpperCase());`;
    const secret = `${made('a', 20)}/${made('b', 20)}`;
    const { file } = await recordSource(t, source, { env: { API_TOKEN: secret } });
    const { status, copy, stderr: told } = await redact(file);
    assert.equal(status, 0, told);
    assert.match((await reprise(['replay', copy])).stdout, /^(true\n){4}true DEFACED1\w+\/\w+\n$/);
    const content = await contentOf(copy);
    for (const part of [
      secret.slice(0, 15),
      secret.slice(-15),
      secret.toUpperCase(),
      btoa(`me:${secret}`).slice(8, 30),
    ])
      assert.ok(!content.includes(part), part);
  });

  test('that are everyday words are replaced only where they are assigned', async (t) => {
    const source = `console.log('postgres', process.env.POSTGRES_PASSWORD)`;
    const { file } = await recordSource(t, source, { env: { POSTGRES_PASSWORD: 'postgres' } });
    const { copy } = await redact(file);
    await assertReplays({ file: copy, status: 0, stdout: 'postgres defaced1\n' });
  });

  test('keep their form, so that a key still signs and a login or a JWT still parses', async (t) => {
    const privateKeyEncoding = { type: 'pkcs8', format: 'pem' };
    const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const keys = {
      rsa: { modulusLength: 1024 },
      ec: { namedCurve: 'P-256' },
      ed25519: {},
    };
    const env = {
      LOGIN_PASSWORD: btoa(`deploy:${made('login', 20)}`),
      JOB: `${part({ alg: 'HS256' })}.${part({ sub: made('sub'), exp: 99 })}.${made('signed')}`,
    };
    for (const [type, options] of Object.entries(keys))
      env[type] = generateKeyPairSync(type, { ...options, privateKeyEncoding }).privateKey;
    const source = `const { createPrivateKey, sign } = require('node:crypto');
      const { LOGIN_PASSWORD, JOB, rsa, ec, ed25519 } = process.env;
      console.log(atob(LOGIN_PASSWORD), Buffer.from(JOB.split('.')[1], 'base64url').toString());
      for (const key of [rsa, ec, ed25519]) {
        sign(key === ed25519 ? null : 'sha256', Buffer.from('text'), key);
        const { d, p = d, q = d, dp = d, dq = d, qi = d } = createPrivateKey(key).export({ format: 'jwk' });
        console.log(d, p, q, dp, dq, qi);
      }`;
    const { file, stdout } = await recordSource(t, source, { env });
    const copy = await assertRemoved(file, [made('signed'), made('login', 20)]);
    const replayed = (await reprise(['replay', copy])).stdout;
    assert.match(replayed, /^deploy:defaced\w+ \{"sub":"defaced\w+","exp":99\}\n/);
    for (const piece of stdout.slice(stdout.indexOf('\n')).match(/[\w-]{10}/g))
      assert.ok(!replayed.includes(piece), piece);
  });

  test('that are only suspects are replaced, but not named after a run', async (t) => {
    const env = { UPSTREAM: made('suspect'), GITHUB_SHA: '3ebf21f8e5d1ab86b27a'.repeat(2) };
    const { file, stderr } = await recordSource(t, '', { env });
    assert.doesNotMatch(stderr, /UPSTREAM/);
    const { stdout } = await reprise(['info', file]);
    assert.match(stdout, /^suspect: .*UPSTREAM.* in the environment$/m);
    const copy = await assertRemoved(file, [env.UPSTREAM]);
    assert.ok((await contentOf(copy)).includes(env.GITHUB_SHA));
  });

  test('include traditional keys that have a passphrase', async (t) => {
    const privateKeyEncoding = {
      type: 'sec1',
      format: 'pem',
      cipher: 'aes-128-cbc',
      passphrase: 'open',
    };
    const key = () =>
      generateKeyPairSync('ec', { namedCurve: 'P-256', privateKeyEncoding }).privateKey;
    const keys = [key(), key()];
    const { file } = await recordReading(t, [keys[0], JSON.stringify(keys[1])]);
    await assertRemoved(
      file,
      keys.flatMap((text) => text.split('\n').slice(4, 6)),
    );
  });

  test('are not printed, even if they are short, everyday or decoded', async (t) => {
    const source = `const { DB_PASSWORD, PIN_SECRET, MAIL_PASSWORD, DATABASE_URL } = process.env;
      const decoded = decodeURIComponent(new URL(DATABASE_URL).password);
      throw new Error(['no login:', DB_PASSWORD, PIN_SECRET, MAIL_PASSWORD, decoded, 'exchanged'].join(' '));`;
    const env = {
      DB_PASSWORD: 'Xk9#mQ2',
      PIN_SECRET: '4821',
      MAIL_PASSWORD: 'change',
      DATABASE_URL: 'postgres://app:p%40ssW0rd%21x9@db/x',
      GITHUB_ACTIONS: 'true',
    };
    const { file, stderr } = await recordSource(t, source, { env });
    const message = 'Error: no login: ******* **** ****** *********** exchanged';
    for (const lead of ['reprise: ', 'title=reprise::'])
      assert.ok(stderr.includes(`${lead}failed: ${message}`), stderr);
    assert.equal((await infoOf(file)).failures[0].message, message);
    await assertRemoved(file, ['Xk9#mQ2', 'p%40ssW0rd%21x9', 'p@ssW0rd!x9']);
  });

  test('are found in settings of every usual style', async (t) => {
    const styles = [
      'DB_PASSWORD=%;\n',
      'password=%;\n',
      'CORS=a.com,b.com,\nAPI_SECRET=%\n',
      'set -a\n. ./common env\nexport API_SECRET=%\n',
      '[mysqld]\nskip-networking\n[client]\npassword\t= %\n',
      'password=%',
      'users:\n  - password: %\n',
      'environment:\n  - POSTGRES_PASSWORD=%\n',
      'environment:\n  - "POSTGRES_PASSWORD=%"\n',
      'env:\n  - name: DB_PASSWORD\n    value: %\n',
      'password: >-\n  %\nuser: me\n',
      'password:\r\n  %\r\n',
      '{\n  "name": "shop",\n  "version": "1.0.0",\n  "dbPassword": "%"\n}',
      '[\n  { "password" : "%" }\n]\n',
    ];
    // The second kind could be a word, and so is replaced only with what leads up to it.
    const files = styles.flatMap((style, i) =>
      [made(style), `word${String.fromCharCode(97 + i)}word`].map((value) => [
        style.replace('%', value),
        value,
      ]),
    );
    const { file } = await recordReading(
      t,
      files.map(([text]) => text),
    );
    await assertRemoved(
      file,
      files.map(([, value]) => value),
    );
  });

  test('are not seen in code, manifests and lock files, unless they are asked for', async (t) => {
    const { file } = await recordReading(t, [
      'token = next();\n',
      'exports.token = previous;\nexports.secret = another;\n',
      "// Options.\nmodule.exports = {\n  token: readToken,\n  customer: 'in-the-code'\n}\n",
      "lockfileVersion: '9.0'\ndependencies:\n  gtoken: 7.0.1(encoding@0.1.13)\n  jsonwebtoken: ^9.0\n",
      '__metadata:\n  version: 8\ndependencies:\n  auth-token: "npm:^4.0.0"\n',
      JSON.stringify(
        { scripts: { token: 'node token.js' }, devDependencies: { gtoken: 'latest' } },
        null,
        2,
      ),
      '[ca]\nprivate_key\t= $dir/ca.pem\nchallengePassword\t= A challenge password\nsecret = # none\n',
      '{"customer":"on-one-line"}',
    ]);
    assert.deepEqual((await infoOf(file)).secrets, []);
    await assertRemoved(file, ['in-the-code', 'on-one-line'], '--env', 'customer');
  });

  test('are found in arguments, also in those of a shell script', async (t) => {
    const script = `DB_SECRET='two words' node -e 'token=fs.readFileSync("/proc/self/cmdline")' -- "$@" --db-pass "swordfish"`;
    const words = [
      '--password',
      'hunterHunterX',
      'API_TOKEN=Yy8abcdefgh12345',
      '--env=MY_SECRET=opensesame',
    ];
    const harmless = ['--no-password', 'plain', '--with-token', 'main.js'];
    const { file } = await recordProject(t, () => {}, [
      'sh',
      '-c',
      script,
      'sh',
      ...words,
      ...harmless,
    ]);
    const { secrets, command } = await infoOf(file);
    assert.deepEqual(secrets, ['--db-pass', '--password', 'API_TOKEN', 'DB_SECRET', 'MY_SECRET']);
    assert.equal(command[5], '*************');
    await assertRemoved(file, [
      'hunterHunterX',
      'Yy8abcdefgh12345',
      'opensesame',
      'two words',
      'swordfish',
    ]);
  });

  test('that the run depended on end the copy there, unless they are excepted', async (t) => {
    const source = `console.log('before');
      if (process.env.API_TOKEN.startsWith('Z')) require('node:fs').statSync('.');
      console.log('after');`;
    const { file } = await recordSource(t, source, { env: { API_TOKEN: `Z${made('z')}` } });
    const { status, stderr, copy } = await redact(file);
    assert.equal(status, 1);
    assert.match(stderr, /depended on a secret \(API_TOKEN, .*diverged/);
    assert.ok(!(await contentOf(copy)).includes(made('z')));
    const replayed = await reprise(['replay', copy]);
    assert.deepEqual([replayed.status, replayed.stdout], [125, 'before\n']);
    assert.match(replayed.stderr, /^reprise: .*another way without its secrets\n$/);
    assert.equal((await redact(file, '--except', 'API_TOKEN')).status, 0);
  });

  test('can be added by name, and the debugger sees the stand-in', async (t) => {
    const source = `const customer = process.env.CUSTOMER;\nthrow new Error('no');`;
    const { file } = await recordSource(t, source, { env: { CUSTOMER: 'Zoë Example 42' } });
    const { stderr, copy } = await redact(file, '--env', 'CUSTOMER', '--env', 'CUSTOMRE');
    assert.match(stderr, /no value for CUSTOMRE/);
    const client = await attach(t, (await serve(t, copy)).url, source);
    assert.equal(await client.evaluate('customer'), 'defaced1defaced');
  });

  test('redact overwrites nothing, and writes nothing that it could not check', async (t) => {
    const { file } = await recordSource(t, '');
    assert.match((await reprise(['redact', file, '-o', file])).stderr, /--force/);
    const other = `${file}.other`;
    await run([tool('swap-module'), file, other, 'ld-linux', '/dev/null']);
    const { status, copy } = await redact(other);
    assert.deepEqual([status, existsSync(copy)], [125, false]);
  });
});
