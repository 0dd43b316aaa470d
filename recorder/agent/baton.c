// The baton is a futex word: its holder, and two flags.
#include "recorder/agent/recording.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

enum { IN_EVENT = 1, WANTED = 2, FLAGS = IN_EVENT | WANTED };

// It is mostly held for a few microseconds, which is less than going to sleep costs.
enum { SPINS_BEFORE_SLEEP = 400 };

// A holder may wait for a lock that we cannot see, whose owner waits for the baton. It then loses
// the baton, and takes it again at its next event. That puts the order at risk, so one that is not
// known to be asleep, and may only be slow, gets many times as long.
static const struct timespec patience = {.tv_nsec = 100000000};
enum { PATIENCE_WITH_THE_WAKING = 30 };

static _Atomic uint32_t baton;
static _Atomic uint32_t asleep; // the mark of a holder that is in a futex call

static uint32_t own_mark(void)
{
    return (uint32_t)(self.id + 1) << 2;
}

// True if the holder has stalled.
static bool sleep_while(uint32_t seen)
{
    if (!(seen & WANTED) && !atomic_compare_exchange_strong(&baton, &seen, seen | WANTED))
        return false;
    uint64_t before = ring->written;
    long result = kernel_call(SYS_futex, &baton, FUTEX_WAIT_PRIVATE, seen | WANTED, &patience);
    return result == -ETIMEDOUT && ring->written == before;
}

void baton_take(void)
{
    uint32_t mine = own_mark(), others = 0;
    int stalls = 0;
    for (int spins = 0; !tape_abandoned; spins++) {
        uint32_t seen = atomic_load_explicit(&baton, memory_order_relaxed);
        uint32_t holder = seen & ~FLAGS;
        bool stalled = stalls >= (asleep == holder ? 1 : PATIENCE_WITH_THE_WAKING);
        if (!holder || holder == mine || (stalled && !(seen & IN_EVENT))) {
            if (atomic_compare_exchange_strong(&baton, &seen,
                                               mine | IN_EVENT | (seen & WANTED) | others))
                return;
            stalls = 0;
        } else if (spins < SPINS_BEFORE_SLEEP) {
            __builtin_ia32_pause();
        } else {
            stalls = sleep_while(seen) ? stalls + 1 : 0;
            others = WANTED; // the release that woke us cleared it, and more may be asleep
        }
    }
}

void baton_relax(void)
{
    atomic_fetch_and(&baton, ~(uint32_t)IN_EVENT);
}

void baton_release(void)
{
    uint32_t seen = atomic_load_explicit(&baton, memory_order_relaxed);
    do {
        if ((seen & ~FLAGS) != own_mark())
            return;
    } while (!atomic_compare_exchange_weak(&baton, &seen, 0));
    if (seen & WANTED)
        kernel_call(SYS_futex, &baton, FUTEX_WAKE_PRIVATE, 1);
}

long baton_futex(const struct call *call)
{
    uint32_t mine = own_mark();
    if ((baton & ~FLAGS) == mine)
        asleep = mine;
    long result = call_kernel(call);
    atomic_compare_exchange_strong(&asleep, &mine, 0);
    return result;
}
