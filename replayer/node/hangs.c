#include "replayer/node/hangs.h"

#include "replayer/agent/fibers.h"
#include "replayer/agent/ticks.h"
#include "replayer/node/debugger.h"

// The run ends after so many blocks, or after so many ticks if its blocks are slow.
enum { MOST_BLOCKS = 10000000, TICK_MS = 100, MOST_TICKS = 3 };

// A copy may stay in the last block this long, since one call in it may never return. The search
// for failures is the quicker to leave, so that a debugger gets to any position that it names.
enum { TICKS_FOR_SEARCH = 1, TICKS_FOR_DEBUGGER = 3 };

// Shared by all copies, so that they agree on it. It is 0 until the first has come there.
static uint64_t *last_block;

static uint64_t first_block; // 0 until the last event
static int ticks;

void prepare_for_hang(void)
{
    last_block = share_with_copies(sizeof *last_block);
}

static void stop(void)
{
    const struct {
        struct verdict verdict;
        char texts[2];
    } hang = {{current_block(), -1, FAILURE_TIMEOUT}};
    if (!*last_block && image->purpose == TO_FIND_FAILURES)
        report(REPORT_FAILURE, 0, 0, &hang, sizeof hang);
    if (!*last_block)
        *last_block = current_block();
    first_block = 0;
    watch_for_endless_code();
    fiber_await_turn();
}

static v8_object stop_at_this_block(bool interpreted)
{
    (void)interpreted;
    stop();
    return 0;
}

// V8 is asked to stop first. Native code does not hear that.
static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    uint64_t earliest = *last_block ? *last_block : first_block + image->least_hang_blocks;
    int patience = !*last_block                         ? MOST_TICKS
                   : image->purpose == TO_FIND_FAILURES ? TICKS_FOR_SEARCH
                                                        : TICKS_FOR_DEBUGGER;
    if (!first_block || self.id != image->thread || !on_tape() || current_block() < earliest)
        return;
    if (++ticks == patience + 1)
        interrupt(debugged, stop);
    else if (ticks > patience + MOST_TICKS)
        stop();
}

void note_fork(void)
{
    ticks = 0;
    if (first_block)
        start_ticking(ITIMER_VIRTUAL, on_tick, TICK_MS * 1000L);
}

void run_into_hang(void)
{
    first_block = current_block();
    alarm_set(ALARM_TERMINATION, first_block + MOST_BLOCKS, stop_at_this_block);
    start_ticking(ITIMER_VIRTUAL, on_tick, TICK_MS * 1000L);
}
