// The baton is the lock that a thread holds while it makes an event (see syscalls/tape.h). It is
// one futex word, with the holder's id and two flags.
#include "recorder/agent/recording.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

enum { IN_EVENT = 1, WANTED = 2, FLAGS = IN_EVENT | WANTED };

// The baton is mostly held for a few microseconds, so spinning costs less than sleeping.
enum { SPINS_BEFORE_SLEEP = 400 };

// The holder may wait for a lock that the agent cannot see, whose owner waits for the baton. After
// a timeout the holder loses the baton, and takes it again at its next event. That puts the order
// of events at risk. So a holder that is not known to be asleep, and may only be slow, gets many
// timeouts.
static const struct timespec timeout = {.tv_nsec = 100000000};
enum { STALLS_IF_AWAKE = 30 };

static _Atomic uint32_t baton;
static _Atomic uint32_t asleep; // the id of a holder that is in a futex call

static _Atomic int waiters;

static THREAD_LOCAL bool has_short_timeout;
static THREAD_LOCAL uint64_t written_at_offer = UINT64_MAX;

bool turns_are_strict;
_Atomic int debugger_holds;

static uint32_t own_holder_id(void)
{
    return (uint32_t)(self.id + 1) << 2;
}

// Waits for the baton to change. Gives true if the holder has made no event for a whole timeout.
static bool sleep_while(uint32_t seen)
{
    if (!(seen & WANTED) && !atomic_compare_exchange_strong(&baton, &seen, seen | WANTED))
        return false;
    uint64_t before = ring->written;
    if (!(seen & ~FLAGS) && before != written_at_offer)
        return false;
    long result = kernel_call(SYS_futex, &baton, FUTEX_WAIT_PRIVATE, seen | WANTED, &timeout);
    return result == -ETIMEDOUT && ring->written == before;
}

static int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now = {0};
    kernel_call(SYS_clock_gettime, clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

// A holder that uses the processor may only be slow, so it gets longer. It may also be spinning
// until another thread acts, so it does not get for ever.
static void give_up_if_stuck(int stalls)
{
    enum { STALLS_IF_BUSY = 600, IDLE_NS = 100000000 };
    static THREAD_LOCAL int64_t used_before;
    if (stalls % STALLS_IF_AWAKE != 1)
        return;
    int64_t used = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    if (stalls > 1 && used - used_before < IDLE_NS)
        tape_abandon("a thread waited for another in a way that reprise cannot follow");
    else if (stalls > (has_short_timeout ? STALLS_IF_AWAKE : STALLS_IF_BUSY))
        tape_abandon("a thread computed for %d s in code that never gives way to the others",
                     stalls / 10);
    used_before = used;
}

void tape_keep_strict_turns(void)
{
    turns_are_strict = true;
}

void tape_shorten_timeout(void)
{
    has_short_timeout = true;
}

void tape_offer_turn(void)
{
    if (!baton_is_wanted())
        return;
    written_at_offer = ring->written;
    baton_release();
}

bool baton_is_wanted(void)
{
    return waiters;
}

bool baton_is_free(void)
{
    return !(baton & ~FLAGS);
}

// A thread that has offered its turn leaves the baton alone until another has used it.
static bool is_offering(void)
{
    return written_at_offer == ring->written;
}

static void await_baton(uint32_t mine)
{
    uint32_t others = 0;
    int stalls = 0;
    for (int spins = 0; !tape_abandoned; spins++) {
        uint32_t seen = atomic_load_explicit(&baton, memory_order_relaxed);
        uint32_t holder = seen & ~FLAGS;
        bool stalled = !turns_are_strict && stalls >= (asleep == holder ? 1 : STALLS_IF_AWAKE);
        bool is_free = !holder && (stalls || !is_offering());
        if (is_free || holder == mine || (stalled && !(seen & IN_EVENT))) {
            if (atomic_compare_exchange_strong(&baton, &seen,
                                               mine | IN_EVENT | (seen & WANTED) | others)) {
                if (holder && holder != mine && asleep != holder && has_loaded_library)
                    tape_warn_soon(WARN_OF_LOST_TURN);
                return;
            }
            stalls = 0;
        } else if (spins < SPINS_BEFORE_SLEEP) {
            __builtin_ia32_pause();
        } else {
            stalls = sleep_while(seen) ? stalls + 1 : 0;
            if (turns_are_strict && debugger_holds)
                stalls = 0;
            else if (turns_are_strict)
                give_up_if_stuck(stalls);
            others = WANTED; // the release that woke this thread cleared it, and others may sleep
        }
    }
}

void baton_take(void)
{
    uint32_t mine = own_holder_id(), seen = atomic_load_explicit(&baton, memory_order_relaxed);
    bool is_at_hand = (seen & ~FLAGS) == mine || (!seen && !is_offering());
    if (is_at_hand && !tape_abandoned &&
        atomic_compare_exchange_strong(&baton, &seen, mine | IN_EVENT | (seen & WANTED)))
        return;
    waiters++;
    await_baton(mine);
    waiters--;
}

bool baton_is_held(void)
{
    return (baton & ~FLAGS) == own_holder_id();
}

void baton_relax(void)
{
    atomic_fetch_and(&baton, ~(uint32_t)IN_EVENT);
}

void baton_release(void)
{
    uint32_t seen = atomic_load_explicit(&baton, memory_order_relaxed);
    do {
        if ((seen & ~FLAGS) != own_holder_id())
            return;
    } while (!atomic_compare_exchange_weak(&baton, &seen, 0));
    if (seen & WANTED)
        kernel_call(SYS_futex, &baton, FUTEX_WAKE_PRIVATE, 1);
}

long baton_futex(const struct call *call)
{
    uint32_t mine = own_holder_id();
    if (baton_is_held())
        asleep = mine;
    long result = call_kernel(call);
    atomic_compare_exchange_strong(&asleep, &mine, 0);
    return result;
}
