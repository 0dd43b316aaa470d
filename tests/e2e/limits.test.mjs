// What a recording can take of the machine, and what reprise says when it asks for more.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise, run, tool } from './support/command.mjs';
import { compile } from './support/compile.mjs';
import { recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const AS_LOADER = ['-O1', '-nostdlib', '-fno-stack-protector', '-static-pie', '-Wl,-e,begin'];

async function withLoader(t, loader) {
  const { file } = await recordSource(t, '');
  const swapped = await run([tool('swap-module'), file, file, 'ld-linux', loader]);
  assert.equal(swapped.status, 0, swapped.stderr);
  return file;
}

/** A recording whose loader runs `body` and exits with 7. Each body is bounded by itself too. */
async function running(t, body) {
  const source = `
    #include <signal.h>
    #include <sys/mman.h>
    #include <sys/syscall.h>
    static long call(long number, long a, long b, long c, long d) {
      register long r10 __asm__("r10") = d, r8 __asm__("r8") = -1, r9 __asm__("r9") = 0;
      __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                       : "rcx", "r11", "memory");
      return number;
    }
    #define CALL(name, a, b, c, d) call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d))
    #define MAP(size, flags) CALL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (flags))
    #define FORK() CALL(clone, SIGCHLD | 0x8000 /* CLONE_PARENT */, 0, 0, 0)
    #define WAIT() CALL(read, 0, &(char){0}, 1, 0)
    #define EXIT(status) CALL(exit_group, status, 0, 0, 0)
    __attribute__((force_align_arg_pointer)) void begin(void) { ${body}; EXIT(7); }`;
  return withLoader(t, await compile(t, source, AS_LOADER));
}

async function assertRefused(args, reason) {
  const { status, stderr } = await reprise(args);
  assert.match(stderr, reason);
  assert.equal(status, 125);
}

test('a replay that needs more than --memory ends, and says so', async (t) => {
  const { file } = await recordSource(
    t,
    `const kept = [];
    for (let i = 0; i < 30; i++) kept.push(Buffer.alloc(10 << 20, 1));
    throw new Error('late');`,
    { flags: ['--no-search'] },
  );
  const tooMuch = /needs more than the 100 MB that --memory allows/;
  await assertRefused(['replay', file, '--memory', '100MB'], tooMuch);
  await assertRefused(['verify', file, '--memory', '100MB'], tooMuch);
  const { stderr } = await reprise(['stack', file, '--memory', '100MB']);
  assert.match(stderr, /MB that --memory allows/);

  // Nothing that was found within the limit is kept as the whole answer.
  assert.match((await reprise(['stack', file])).stdout, /main\.js:3/);
});

test('memory counts in processes that the recording forks, but address space does not', async (t) => {
  const forking = await running(
    t,
    `// The first is the largest, and so it is the one that is ended.
    long megabytes = 80;
    for (int i = 0; i < 8 && megabytes == 80; i++) if (!FORK()) megabytes = 10;
    MAP(megabytes << 20, MAP_PRIVATE | MAP_POPULATE);
    WAIT()`,
  );
  await assertRefused(['replay', forking, '--memory', '100MB'], /the 150 MB .* together/);
  const reserving = await running(
    t,
    `if (MAP(1L << 40, MAP_PRIVATE | MAP_NORESERVE) < 0) EXIT(8);
    for (volatile int i = 0; i < 100000000; i++) continue`,
  );
  await assertRefused(['replay', reserving, '--memory', '100MB'], /exited with 7/);
});

test('no memory can be kept where it is not counted', async (t) => {
  const file = await running(
    t,
    `static char megabyte[1 << 20];
    if (MAP(4096, MAP_SHARED) >= 0) EXIT(8);
    for (int file = 2; file <= 3; file++) {
      int written = 0;
      while (written < 32 && CALL(write, file, megabyte, sizeof megabyte, 0) > 0) written++;
      if (written == 32) EXIT(9);
    }`,
  );
  await assertRefused(['replay', file], /exited with 7/);
});

test('a replay cannot fork without end', async (t) => {
  const file = await running(t, 'for (int i = 0; i < 2200; i++) if (!FORK()) WAIT(), EXIT(0)');
  await assertRefused(['replay', file], /more than 2048 processes/);
});

test('a tape that unpacks to more than --memory is refused', async (t) => {
  const { file } = await recordSource(
    t,
    `const fs = require('fs');
    const zeros = fs.openSync('/dev/zero'), buffer = Buffer.alloc(35 << 20);
    for (const size of [35 << 20, 34 << 20]) fs.readSync(zeros, buffer, 0, size);`,
  );
  await assertRefused(['replay', file, '--memory', '64MB'], /unpack to more than the 64 MB/);
});

test('a malformed report ends the replay before any handler sees it', async (t) => {
  // It says that it has parked, but not where.
  const file = await running(t, 'CALL(write, 0, ((int[6]){1}), 24, 0); WAIT()');
  await assertRefused(['replay', file], /malformed report \(type 1, 0 bytes\)/);
});

test('a library that is no ELF file is named', async (t) => {
  const loader = join(scratch(t), 'loader');
  writeFileSync(loader, 'only text');
  await assertRefused(['replay', await withLoader(t, loader)], /ld-linux.* is not an x86-64 ELF/);
});
