// Holds threads back while another is *urgent*: it has something that the engine may wait for
// without giving up the baton, such as the loader's lock or a pin on the heap. An urgent thread
// still yields in each call, and the threads that native code started may run meanwhile.
//
// This only chooses among the orders that could be recorded, so a replay knows nothing of it.
#include "recorder/agent/recording.h"

#include <time.h>

// The urgent thread may itself be waiting for one that is held back, so its urgency ends.
enum { LONGEST_MS = 500, PAUSE_NS = 50000, NS_PER_MS = 1000000 };

// The deadline of the urgent thread that has yielded, or 0.
static _Atomic uint64_t held_until;
static THREAD_LOCAL uint64_t own_hold;

static uint64_t now_ms(void)
{
    struct timespec now = {0};
    kernel_call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)(now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS);
}

void urgency_before_yield(void)
{
    if (!self.urgency.depth || !baton_is_held())
        return;
    if (!self.urgency.deadline)
        self.urgency.deadline = now_ms() + LONGEST_MS;
    own_hold = self.urgency.deadline;
    if (own_hold > held_until)
        held_until = own_hold;
}

void urgency_after_taking_baton(void)
{
    if (own_hold) {
        atomic_compare_exchange_strong(&held_until, &own_hold, 0);
        own_hold = 0;
        return;
    }
    while (held_until && !self.is_only_native && !tape_abandoned) {
        if (now_ms() >= held_until) {
            held_until = 0;
            return;
        }
        baton_release();
        kernel_call(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS});
        baton_take();
    }
}
