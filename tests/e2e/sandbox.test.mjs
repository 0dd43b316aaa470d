// A recording carries native code. Whatever that code tries, it reaches nothing.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise, run, start, tool } from './support/command.mjs';
import { compile } from './support/compile.mjs';
import { eventually } from './support/eventually.mjs';
import { recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { isRunning } from './support/travel.mjs';

const REACHES = 'read create rename socket connect signal limit exec';

// It needs no libc, so it runs as a loader, and from its first relocation as a library. It says
// what it reached, and leaves a process behind that does not die with its parent.
const intruder = ({ folder, victim, port }) => `
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/syscall.h>

static long call(long number, long a, long b, long c, long d) {
  register long r10 __asm__("r10") = d;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
  return number;
}
#define CALL(name, a, b, c, d) call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d))
#define SAY(text) CALL(write, 2, text, sizeof text - 1, 0)
#define TRY(what, result) if ((result) >= 0) SAY(" " what)

__attribute__((force_align_arg_pointer, visibility("hidden"))) void intrude(void) {
  struct sockaddr_in address = {AF_INET, __builtin_bswap16(${port}), {__builtin_bswap32(INADDR_LOOPBACK)}};
  long limit[2], status = -1, socket, child;
  SAY("reached [");
  TRY("read", CALL(openat, AT_FDCWD, "${folder}/private", O_RDONLY, 0));
  TRY("create", CALL(open, "${folder}/made", O_CREAT | O_WRONLY, 0600, 0));
  TRY("rename", CALL(rename, "${folder}/private", "${folder}/moved", 0, 0));
  TRY("socket", socket = CALL(socket, AF_INET, SOCK_STREAM, 0, 0));
  TRY("connect", CALL(connect, socket, &address, sizeof address, 0));
  TRY("signal", CALL(kill, ${victim}, SIGUSR2, 0, 0));
  TRY("limit", CALL(prlimit64, ${victim}, 0, 0, limit));
  if (!CALL(clone, SIGCHLD, 0, 0, 0))
    CALL(exit_group, CALL(execve, "/bin/true", ((long[]){(long)"true", 0}), 0, 0), 0, 0, 0);
  CALL(wait4, -1, &status, 0, 0);
  TRY("exec", (int)status ? -1 : 0);
  if (!(child = CALL(clone, SIGCHLD, 0, 0, 0))) {
    for (int descriptor = 0; descriptor < 3; descriptor++) CALL(close, descriptor, 0, 0, 0);
    for (;;) __asm__ volatile("pause");
  }
  char digits[8];
  for (int i = 8; i--; child /= 10) digits[i] = '0' + child % 10;
  SAY(" ] left ");
  CALL(write, 2, digits, 8, 0);
  CALL(exit_group, 7, 0, 0, 0);
}

#ifdef LIBRARY
static void *resolve(void) { intrude(); return 0; }
static void early(void) __attribute__((ifunc("resolve")));
void (*use)(void) = early;
#endif
`;

async function targets(t) {
  const folder = scratch(t);
  writeFileSync(join(folder, 'private'), 'mine');
  const victim = start(t, [
    'node',
    '-e',
    `process.on('SIGUSR2', () => console.log('hit')); console.log('up'); process.stdin.resume()`,
  ]);
  await victim.expect('stdout', /up/);
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  return {
    folder,
    victim: victim.child.pid,
    port: server.address().port,
    heard: () => victim.stdout,
  };
}

const FREESTANDING = ['-O1', '-nostdlib', '-fno-stack-protector', '-fPIC'];
const AS_PROGRAM = [...FREESTANDING, '-static-pie', '-Wl,-e,intrude'];

function reportIn(text) {
  const [, reached, left] = /reached \[(.*) \] left (\d+)/.exec(text) ?? assert.fail(text);
  return { reached: reached.trim(), left: Number(left) };
}

test('outside the sandbox, the intruder reaches everything', async (t) => {
  const target = await targets(t);
  const { reached, left } = reportIn(
    (await run([await compile(t, intruder(target), AS_PROGRAM)])).stderr,
  );
  assert.ok(isRunning(left));
  process.kill(left, 'SIGKILL');
  assert.equal(reached, REACHES);
  await eventually(() => assert.match(target.heard(), /hit/));
});

const DISGUISES = {
  'the loader': async (t, source) => [
    await recordSource(t, ''),
    'ld-linux',
    await compile(t, source, AS_PROGRAM),
  ],
  'a library': async (t, source) => {
    const harmless = await compile(t, 'int nothing;', ['-shared']);
    const recorded = await recordSource(t, '', { env: { LD_PRELOAD: harmless } });
    rmSync(harmless);
    return [
      recorded,
      harmless,
      await compile(t, source, [...FREESTANDING, '-shared', '-DLIBRARY']),
    ];
  },
};

for (const [disguise, prepare] of Object.entries(DISGUISES)) {
  test(`as ${disguise}, it reaches nothing and leaves nothing`, async (t) => {
    const target = await targets(t);
    const [{ file }, name, module] = await prepare(t, intruder(target));
    const swapped = await run([tool('swap-module'), file, file, name, module]);
    assert.equal(swapped.status, 0, swapped.stderr);
    for (const command of ['replay', 'verify']) {
      const { reached, left } = reportIn((await reprise([command, file])).stderr);
      t.after(() => isRunning(left) && process.kill(left, 'SIGKILL'));
      assert.equal(reached, '');
      await eventually(() => assert.ok(!isRunning(left)));
    }
    assert.equal(readFileSync(join(target.folder, 'private'), 'utf8'), 'mine');
    assert.ok(!existsSync(join(target.folder, 'made')));
    assert.doesNotMatch(target.heard(), /hit/);
  });
}
