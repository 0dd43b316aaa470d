// The *memory lock* lets only one of the threads that share memory run at a time. A replay runs
// each thread from one event to its next, so such a thread takes the lock before an event, and
// keeps it until it waits or has had its slice of time.
//
// It is not the baton, so that no other thread has to wait for a slice. It is a ticket lock, so
// that no thread starves. A thread never waits for it while holding the baton.
#include "recorder/agent/recording.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <time.h>

// A slice has a random length up to this, which is about half a millisecond. It is cut to a share
// of that if the holder is at an event, where it may be spinning, or if a thread that was waiting
// for something else is ready to go on.
enum { LONGEST_SLICE_CYCLES = 1 << 20, SHORT_SLICE_SHARE = 8 };

// If every slice ended at an event, a loop that makes events could never race between two of them.
// So one slice in a few goes on past its events, for this many times its length.
enum { SLICES_PER_PATIENT = 4, PATIENCE = 2 };

// WebAssembly and native code cannot be preempted, and may be waiting for another thread. So the
// holder loses the lock after this many timeouts. Each time that happens they get shorter, or a
// program that does it often would crawl.
enum { TIMEOUTS = 10, FIRST_TIMEOUT_NS = 100000000, SHORTEST_TIMEOUT_NS = 100000, SHORTER_BY = 4 };

static _Atomic uint32_t next_ticket, serving;
static _Atomic int urgent_waiters;
static _Atomic long timeout_ns = FIRST_TIMEOUT_NS;

THREAD_LOCAL bool uses_memory_lock;
static THREAD_LOCAL bool has_ticket;
static THREAD_LOCAL uint32_t ticket;
static THREAD_LOCAL uint64_t slice_start, slice_cycles, slice_cycles_at_event;

static uint32_t futex_bit(uint32_t of_ticket)
{
    return 1U << of_ticket % 32;
}

static bool is_held(void)
{
    return has_ticket && serving == ticket;
}

// Fails if the lock has already been passed on from that ticket.
static bool pass_on(uint32_t from)
{
    if (!atomic_compare_exchange_strong(&serving, &from, from + 1))
        return false;
    if (next_ticket != from + 1)
        kernel_call(SYS_futex, &serving, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL,
                    futex_bit(from + 1));
    return true;
}

static bool times_out(uint32_t seen)
{
    enum { SECOND_NS = 1000000000 };
    struct timespec until = {0};
    kernel_call(SYS_clock_gettime, CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + timeout_ns;
    until.tv_sec += nanoseconds / SECOND_NS;
    until.tv_nsec = nanoseconds % SECOND_NS;
    return kernel_call(SYS_futex, &serving, FUTEX_WAIT_BITSET_PRIVATE, seen, &until, NULL,
                       futex_bit(ticket)) == -ETIMEDOUT;
}

static void take_from(uint32_t holder)
{
    if (!pass_on(holder))
        return;
    tape_warn_soon(WARN_OF_UNORDERED_MEMORY);
    if (timeout_ns > SHORTEST_TIMEOUT_NS)
        timeout_ns = timeout_ns / SHORTER_BY;
}

// Only the next in line takes the lock away. A thread that was too slow to notice its own turn
// finds that its ticket has been passed over, and draws another.
static void take(uint32_t drawn)
{
    ticket = drawn;
    uint32_t seen = serving;
    for (int timeouts = 0; seen != ticket && !tape_abandoned;) {
        if ((int32_t)(ticket - seen) < 0)
            ticket = next_ticket++;
        else if (times_out(seen) && ++timeouts >= TIMEOUTS && ticket == seen + 1)
            take_from(seen);
        uint32_t now = serving;
        timeouts = now == seen ? timeouts : 0;
        seen = now;
    }
    has_ticket = true;
    slice_start = __builtin_ia32_rdtsc();
    slice_cycles = slice_start * 0x9E3779B97F4A7C15 / (UINT64_MAX / LONGEST_SLICE_CYCLES);
    slice_cycles_at_event = slice_cycles / SHORT_SLICE_SHARE;
    if (slice_cycles % SLICES_PER_PATIENT == 0)
        slice_cycles_at_event = slice_cycles * PATIENCE;
}

static bool has_kept_others_waiting(uint64_t cycles)
{
    return next_ticket != ticket + 1 && __builtin_ia32_rdtsc() - slice_start > cycles;
}

void tape_share_memory(void)
{
    uses_memory_lock = true;
}

bool tape_slice_is_over(void)
{
    return !is_held() ||
           has_kept_others_waiting(slice_cycles / (urgent_waiters ? SHORT_SLICE_SHARE : 1));
}

void memory_lock_release(void)
{
    if (has_ticket)
        pass_on(ticket);
    has_ticket = false;
}

// A thread that holds the baton is in native code, which soon makes a call or begins to compute.
static bool may_keep(enum event_kind kind)
{
    if (!is_held() || kind == EVENT_RESUMED)
        return false;
    return kind == EVENT_PREEMPTED || baton_is_held() ||
           !has_kept_others_waiting(slice_cycles_at_event);
}

// The ticket is drawn first. The thread that is woken may get this one's processor at once, and its
// slice ends only if it sees that another waits.
void memory_lock_before_event(enum event_kind kind)
{
    if (may_keep(kind))
        return;
    bool is_urgent = !has_ticket;
    urgent_waiters += is_urgent;
    uint32_t drawn = next_ticket++;
    baton_release();
    memory_lock_release();
    take(drawn);
    urgent_waiters -= is_urgent;
}
