// Gives each thread that wants one a turn of 2 ms, in the order in which they came.
#include "recorder/agent/recording.h"
#include "recorder/jvm/recording/schedulers.h"
#include "recorder/syscalls/clocks.h"

enum { TURN_NS = 2000000 };

static int64_t last_switch_ns;

bool scheduler_finds_period_slow(enum countdown countdown)
{
    enum { SLOW_CYCLES = 1 << 24 }; // about 5 ms
    static uint64_t last_check;
    if (countdown != COUNTDOWN_OF_PROGRAM)
        return false;
    uint64_t cycles = __builtin_ia32_rdtsc() - last_check;
    last_check += cycles;
    return cycles > SLOW_CYCLES;
}

static bool wants_switch(enum countdown countdown)
{
    return scheduler_finds_period_slow(countdown) ||
           (baton_is_wanted() && steady_nanoseconds() - last_switch_ns > TURN_NS);
}

static void give_way(uint64_t site)
{
    (void)site;
    last_switch_ns = steady_nanoseconds();
    tape_offer_turn();
}

// A busy machine may take longer than a turn to wake the thread, so its turn starts only here.
// Short periods end it in time even if each tick is slow.
static void resume(int periods[COUNTDOWNS])
{
    last_switch_ns = steady_nanoseconds();
    periods[COUNTDOWN_OF_PROGRAM] = periods[COUNTDOWN_OF_JDK] = 0;
}

const struct scheduler fair_scheduler = {
    .wants_switch = wants_switch, .give_way = give_way, .resume = resume};
