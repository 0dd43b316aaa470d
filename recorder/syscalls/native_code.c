#include "recorder/syscalls/native_code.h"

#include "recorder/syscalls/exports.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/vdso.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>
#include <unistd.h>

enum { LOCKS_REMEMBERED = 64 };

bool native_code_orders_libc_locks;

static bool lacks_random_device;

// Replaces std::random_device::_M_getval(), which would use the processor's own generator.
static unsigned draw_for_random_device(void *device)
{
    (void)device;
    unsigned number = 0;
    syscall(SYS_getrandom, &number, sizeof number, 0);
    return number;
}

static void replace_random_device(void *draw)
{
    uint8_t jump[FAR_JUMP_SIZE];
    patch_write_far_jump(jump, draw_for_random_device);
    lacks_random_device = !draw;
    if (draw)
        patch_code(draw, jump, sizeof jump);
}

static const char draw_name[] = "_ZNSt13random_device9_M_getvalEv";

void native_code_prepare(void)
{
    vdso_divert();
    replace_random_device(dlsym(RTLD_DEFAULT, draw_name));
}

// Node always has libstdc++ from its start, but a JVM may not.
void native_code_note_relocation(void)
{
    if (lacks_random_device)
        replace_random_device(exports_find("libstdc++.so.6", draw_name));
}

// The engine's threads share some of libc's locks, such as malloc's, and contend for them at other
// times in a replay. They hold none for long. So a lock that stays taken is held by a thread that
// waits for the baton, and a replay finds it taken too. Gives false for such a lock.
static bool wait_briefly(const struct call *call, long *result)
{
    static const struct timespec timeout = {.tv_nsec = 200000000};
    static long held_for_long[LOCKS_REMEMBERED];
    static size_t count;
    const long *a = call->arguments;
    for (size_t i = 0; i < LOCKS_REMEMBERED; i++)
        if (held_for_long[i] == a[0])
            return false;
    *result =
        kernel_call(SYS_futex, a[0], FUTEX_WAIT | (a[1] & FUTEX_PRIVATE_FLAG), a[2], &timeout);
    if (*result != -ETIMEDOUT)
        return true;
    held_for_long[count++ % LOCKS_REMEMBERED] = a[0];
    return false;
}

long native_code_futex(struct call *call)
{
    long command = call->arguments[1] & FUTEX_CMD_MASK, result = 0;
    if (!native_code_orders_libc_locks || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) ||
        (replaying && !tape_next_is(EVENT_LIBC_WAIT)))
        return call_outside(call);
    if (!replaying) {
        if (wait_briefly(call, &result))
            return result;
        tape_yield();
        result = call_kernel(call);
    }
    tape_begin(EVENT_LIBC_WAIT);
    result = tape_integer(result);
    tape_end();
    return result;
}
