// What an addon can ask of libc, the kernel and the processor. Each replays, or is named.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { compileAddon } from './support/compile.mjs';
import { assertReplays, recordSource, withoutSummary } from './support/record.mjs';

const HEADERS = `errno.h fcntl.h linux/futex.h netdb.h pthread.h pty.h pwd.h sched.h semaphore.h
  signal.h stdio.h stdlib.h string.h sys/auxv.h sys/epoll.h sys/eventfd.h sys/ioctl.h sys/mman.h
  sys/msg.h sys/prctl.h sys/select.h sys/sem.h sys/shm.h sys/socket.h sys/stat.h sys/syscall.h
  sys/timerfd.h sys/uio.h sys/wait.h time.h unistd.h utime.h x86intrin.h`.split(/\s+/);

/** Records a program whose addon runs `body` as it loads. Both texts are C++. */
async function recordNative(t, { helpers = '', body }) {
  const addon = await compileAddon(
    t,
    `${HEADERS.map((name) => `#include <${name}>`).join('\n')}
    #define say(...) dprintf(1, __VA_ARGS__)
    ${helpers}
    NAPI_MODULE_INIT() { ${body}; return exports; }`,
    'c++',
  );
  return recordSource(t, `process.dlopen(module, '${addon}');`);
}

const CLONE = `static char stack[1 << 16] __attribute__((aligned(16)));
  enum { THREAD = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                  CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID };
  static volatile int id;
  static void start(int (*routine)(void *)) { clone(routine, stack + sizeof stack, THREAD, 0, &id, 0, &id); }
  static void join() { for (int seen; (seen = id); ) syscall(SYS_futex, &id, FUTEX_WAIT, seen, 0); }`;

const REPLAYED = {
  'children from system, popen, vfork and forkpty': {
    body: `char line[64] = "";
      say("%d ", WEXITSTATUS(system("exit 3")));
      FILE *pipe = popen("echo $$; exit 4", "r");
      say("%d ", atoi(fgets(line, sizeof line, pipe)) > 0);
      say("%d ", WEXITSTATUS(pclose(pipe)));
      int status, terminal, child = vfork();
      if (!child) _exit(execlp("sh", "sh", "-c", "exit 5", NULL));
      waitpid(child, &status, 0);
      say("%d ", WEXITSTATUS(status));
      if (!(child = forkpty(&terminal, 0, 0, 0))) _exit(write(1, "tty", 3));
      say("%.*s ", (int)read(terminal, line, sizeof line), line);
      waitpid(child, &status, 0);
      say("%d %d", WEXITSTATUS(status), child)`,
    prints: /^3 1 4 5 tty 3 \d+$/,
  },
  'the handlers around a fork': {
    helpers: 'static int count;',
    body: `pthread_atfork([] { count += 1; }, [] { count += 10; }, [] { count += 100; });
      int status;
      if (!fork()) _exit(count);
      wait(&status), say("%d %d", count, WEXITSTATUS(status))`,
    prints: /^11 101$/,
  },
  'threads from a direct clone': {
    helpers: `${CLONE}
      static long drawn, is_own_id;
      static int work(void *) {
        usleep(1000);
        is_own_id += syscall(SYS_gettid) == id;
        return syscall(SYS_getrandom, &drawn, sizeof drawn, 0);
      }`,
    body: `for (int i = 0; i < 20; i++) start(work), join();
      say("%ld %lx", is_own_id, drawn)`,
    prints: /^20 [0-9a-f]{8,}$/,
  },
  'threads that exit early, meet at a barrier, give up on locks and have destructors': {
    helpers: `static pthread_barrier_t barrier;
      static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
      static pthread_once_t once = PTHREAD_ONCE_INIT;
      static pthread_key_t key;
      static void *work(void *name) {
        pthread_once(&once, [] { usleep(2000); pthread_key_create(&key, [](void *name) { say("%s", (char *)name); }); });
        pthread_setspecific(key, name);
        pthread_barrier_wait(&barrier);
        struct timespec past = {1};
        while (pthread_mutex_timedlock(&mutex, &past)) usleep(100);
        usleep(1000);
        pthread_mutex_unlock(&mutex);
        if (*(char *)name == 'a') pthread_exit(0);
        return 0;
      }`,
    body: `pthread_t a, b;
      pthread_barrier_init(&barrier, 0, 2);
      pthread_create(&a, 0, work, (void *)"a"), pthread_create(&b, 0, work, (void *)"b");
      pthread_join(a, 0);
      while (pthread_tryjoin_np(b, 0)) usleep(100)`,
    prints: /^(ab|ba)$/,
  },
  'an allocator that locks and reads the clock as often as its addresses make it': {
    helpers: `static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
      static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
      static void *allocate(void *bits) {
        struct timespec now;
        for (long left = ((long)&mutex >> 12 ^ (long)bits) & 255; left; left--) {
          pthread_mutex_lock(&mutex), pthread_rwlock_rdlock(&table);
          clock_gettime(CLOCK_MONOTONIC, &now);
          pthread_rwlock_unlock(&table), pthread_mutex_unlock(&mutex);
        }
        return 0;
      }`,
    body: `pthread_t thread; // one of the two does less in a replay, and the other more
      pthread_create(&thread, 0, allocate, (void *)0), pthread_join(thread, 0);
      pthread_create(&thread, 0, allocate, (void *)255), pthread_join(thread, 0);
      say("done")`,
    prints: /^done$/,
  },
  'chance and time from inside the libraries': {
    helpers: '#include <random>',
    body: `struct timespec now;
      timespec_get(&now, TIME_UTC);
      say("%d %ld %ld %d ", labs(now.tv_sec - time(0)) < 60, now.tv_nsec, clock(), sched_getcpu());
      say("%u ", *(unsigned *)getauxval(AT_RANDOM));
      std::random_device device;
      say("%d %u ", device() != device() || device() != device(), device());
      #if __GLIBC_PREREQ(2, 36)
      say("%u ", arc4random());
      #endif
      char file[] = "aXXXXXX.txt", name[] = "bXXXXXX";
      mkstemps(file, 4);
      say("%s %s %s %s %s", file, mktemp(name), tmpnam(0), tempnam(".", "c"), getpwuid(0)->pw_name)`,
    prints: /^1 \d+ \d+ \d+ \d+ 1 [\d ]+ a(?!X{6})\w{6}\.txt b(?!X{6})\w{6} \/tmp\/\w+ \S+ root$/,
  },
  'code that looks for the vDSO itself, and finds none': {
    helpers: `static long raw(long number, long a, long b, long c) {
        asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
        return number;
      }`,
    body: `unsigned long vector[128] = {0}, vdso = getauxval(AT_SYSINFO_EHDR);
      raw(SYS_read, raw(SYS_open, (long)"/proc/self/auxv", 0, 0), (long)vector, sizeof vector);
      for (unsigned long *entry = vector; *entry; entry += 2) {
        if (*entry == AT_SYSINFO_EHDR) vdso |= entry[1];
        if (*entry == AT_BASE) say("%.3s ", (char *)entry[1] + 1);
      }
      say("%lu", vdso)`,
    prints: /^ELF 0$/,
  },
  'calls that write more than their result': {
    body: `struct timeval left = {9, 0};
      fd_set ready = {};
      int sockets[2], mark = -1, master, slave;
      socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
      FD_SET(sockets[0], &ready);
      select(sockets[0] + 1, 0, &ready, 0, &left);
      say("%d ", left.tv_sec == 8 || left.tv_usec == 0);
      say("%ld ", left.tv_usec);
      fcntl(sockets[0], F_SETOWN, getpid());
      say("%d ", fcntl(sockets[0], F_GETOWN) == getpid());
      ioctl(socket(AF_INET, SOCK_STREAM, 0), SIOCATMARK, &mark);
      openpty(&master, &slave, 0, 0, 0);
      say("%d %d ", mark, ioctl(slave, TIOCEXCL) | tcflow(slave, TCOON));
      unsigned char resident[2] = {9, 9};
      char *pages = (char *)mmap(0, 8192, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      *pages = 1;
      mincore(pages, 8192, resident);
      say("%d%d ", resident[0], resident[1]);
      timer_t timer;
      struct sigevent silent = {.sigev_notify = SIGEV_NONE};
      struct itimerspec setting = {{7}, {900}}, got = {};
      timer_create(CLOCK_MONOTONIC, &silent, &timer), timer_settime(timer, 0, &setting, 0);
      timer_gettime(timer, &got);
      unsigned scheduling[12] = {0};
      syscall(SYS_sched_getattr, 0, scheduling, sizeof scheduling, 0);
      say("%ld %u %d ", got.it_interval.tv_sec, *scheduling, setresuid(-1, -1, -1) | utime(".", 0));
      struct { long type; char text[4]; } sent = {6, "msg"}, received = {};
      int queue = msgget(IPC_PRIVATE, 0600), set = semget(IPC_PRIVATE, 2, 0600);
      msgsnd(queue, &sent, 4, 0), msgrcv(queue, &received, 4, 0, 0), msgctl(queue, IPC_RMID, 0);
      unsigned short values[2];
      semctl(set, 1, SETVAL, 5), semctl(set, 0, GETALL, values), semctl(set, 0, IPC_RMID);
      say("%ld%s %d%d", received.type, received.text, values[0], values[1])`,
    prints: /^1 \d+ 1 0 0 10 7 48 0 6msg 05$/,
  },
  'a signal that is blocked and waited for, and one that is ignored': {
    body: `sigset_t wanted, mask;
      int taken;
      sigemptyset(&wanted), sigaddset(&wanted, SIGUSR2), pthread_sigmask(SIG_BLOCK, &wanted, 0);
      raise(SIGUSR2), sigwait(&wanted, &taken), pthread_sigmask(SIG_UNBLOCK, &wanted, &mask);
      signal(SIGHUP, SIG_IGN);
      say("%d %d %d", taken, sigismember(&mask, SIGUSR2), signal(SIGHUP, SIG_DFL) == SIG_IGN)`,
    prints: /^12 1 1$/,
  },
  'an address that comes back from epoll': {
    body: `int poller = epoll_create1(0);
      struct epoll_event interest = {EPOLLIN, {strdup("mine")}}, event;
      epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(1, 0), &interest);
      epoll_wait(poller, &event, 1, -1);
      say("%s", (char *)event.data.ptr)`,
    prints: /^mine$/,
  },
  'writes to a file that is mapped, and a mapping that grows': {
    body: `int file = open("pages", O_RDWR | O_CREAT, 0600);
      pwrite(file, "far", 4, 8192);
      char *view = (char *)mmap(0, 4096, PROT_READ, MAP_SHARED, file, 4096);
      struct iovec pieces[] = {{(void *)"xxo", 3}, {(void *)"ne", 2}};
      lseek(file, 4094, SEEK_SET), writev(file, pieces, 2);
      view = (char *)mremap(view, 4096, 1 << 20, MREMAP_MAYMOVE);
      pwrite(file, "new", 4, 20000);
      say("%s %s %s", view, view + 4096, view + 20000 - 4096);
      munmap(view, 1 << 20), pwrite(file, "gone", 4, 4096)`,
    prints: /^one far new$/,
  },
};

const NAMED = {
  RDTSC: { body: 'say("%d", __rdtsc() != 0)', prints: '1', warns: /built, which has RDTSC/ },
  'RDRAND, far into a large library': {
    helpers: 'asm(".text; .fill 3 << 20, 1, 0x90; rdrand %eax; ret");',
    body: 'say("loaded")',
    prints: 'loaded',
    warns: /has RDRAND/,
  },
  "an addon's signal handler": {
    helpers: 'static volatile int caught;',
    body: 'signal(SIGUSR2, [](int number) { caught = number; }), raise(SIGUSR2), say("%d", caught)',
    prints: '12',
    warns: /signal handler ran/,
  },
  'a thread that is cancelled while it waits': {
    body: `pthread_t thread;
      void *result;
      pthread_create(&thread, 0, [](void *) { return (void *)(long)pause(); }, 0);
      usleep(10000), pthread_cancel(thread), pthread_join(thread, &result);
      say("%d", result == PTHREAD_CANCELED)`,
    prints: '1',
    warns: /cancelled a thread/,
  },
  'what children write to shared memory': {
    body: `volatile int first = 0;
      if (!vfork()) first = 1, _exit(0);
      int segment = shmget(IPC_PRIVATE, 4, 0600), *second = (int *)shmat(segment, 0, 0);
      shmctl(segment, IPC_RMID, 0);
      if (!fork()) *second = 2, _exit(0);
      while (wait(0) > 0) continue;
      say("%d %d", first, *second)`,
    prints: '1 2',
    warns: /ended without starting a program\n.*shares memory with other processes/,
  },
  'a lookup that libc caches': {
    body: 'setpwent(), say("%d", getpwent() != 0)',
    prints: '1',
    warns: /looked up a host, user or service/,
  },
  'a call that stops the recording, on a thread from a direct clone': {
    helpers: `${CLONE}
      static int work(void *) { return syscall(SYS_keyctl, -1); }`,
    body: 'start(work), join(), say("joined")',
    prints: 'joined',
    warns: /stops early: it called keyctl/,
  },
};

describe('native code replays, with no warning:', { concurrency: 2 }, () => {
  for (const [name, program] of Object.entries(REPLAYED)) {
    test(name, async (t) => {
      const recorded = await recordNative(t, program);
      assert.deepEqual([recorded.status, withoutSummary(recorded.stderr)], [0, '']);
      assert.match(recorded.stdout, program.prints);
      await assertReplays(recorded);
    });
  }
});

describe('native code runs as usual, and record names', { concurrency: 2 }, () => {
  for (const [name, program] of Object.entries(NAMED)) {
    test(name, async (t) => {
      const { status, stdout, stderr } = await recordNative(t, program);
      assert.deepEqual([status, stdout], [0, program.prints], stderr);
      assert.match(stderr, program.warns);
    });
  }
});
