#include "recorder/node/agent/preemption.h"

#include "recorder/node/agent/counter.h"
#include "recorder/syscalls/threads.h"
#include "recorder/syscalls/write_trap.h"

// A recording asks whether the slice is over after a random number of blocks, so that it does not
// always stop a loop at the same statement. It then waits a few blocks for a write.
enum { LONGEST_STRIDE = 2048, BLOCKS_FOR_A_WRITE = 64 };

// Protecting a large buffer takes long, so the trap is set only after this many times its cost.
enum { TIME_PER_TRAP_COST = 32 };

enum place { AT_BLOCK, AT_WRITE };

static bool is_preempted[MOST_PROGRAM_THREADS];
static THREAD_LOCAL uint64_t next_trap_cycles;

static alarm_handler check_slice;

static uint64_t draw_below(uint64_t bound)
{
    return (__builtin_ia32_rdtsc() * 0x9E3779B97F4A7C15 >> 32) % bound;
}

static void check_slice_later(void)
{
    alarm_set(ALARM_PREEMPTION, current_block() + 1 + draw_below(LONGEST_STRIDE), check_slice);
}

// The place goes on the tape before the wait, since the process may end during that.
static void preempt(enum place place)
{
    tape_begin(EVENT_PREEMPTED);
    tape_expect_integer("the block", (int64_t)current_block());
    tape_expect_integer("the place in the block", place);
    tape_end();
    tape_turn(EVENT_RESUMED);
    if (!replaying)
        check_slice_later();
}

static void preempt_at_write(void)
{
    preempt(AT_WRITE);
}

static v8_object preempt_at_block(bool interpreted)
{
    (void)interpreted;
    write_trap_clear();
    if (on_tape())
        preempt(AT_BLOCK);
    else if (!replaying)
        check_slice_later();
    return 0;
}

static bool await_write(void)
{
    uint64_t start = __builtin_ia32_rdtsc();
    if (start < next_trap_cycles || !write_trap_set(preempt_at_write))
        return false;
    next_trap_cycles = start + (__builtin_ia32_rdtsc() - start) * TIME_PER_TRAP_COST;
    alarm_set(ALARM_PREEMPTION, current_block() + BLOCKS_FOR_A_WRITE, preempt_at_block);
    return true;
}

// Half of the slices end at a write, if one comes.
static v8_object check_slice(bool interpreted)
{
    if (tape_abandoned)
        return 0;
    if (!on_tape() || !tape_slice_is_over())
        check_slice_later();
    else if (draw_below(2) || !await_write())
        preempt_at_block(interpreted);
    return 0;
}

void preemption_start(void)
{
    if (is_preempted[self.id])
        return;
    tape_share_memory();
    is_preempted[self.id] = true;
    tape_turn(EVENT_RESUMED);
    if (!replaying)
        check_slice_later();
}

// If no write comes in this block, the replay diverges at the next.
static v8_object replay_write(bool interpreted)
{
    (void)interpreted;
    write_trap_set(preempt_at_write);
    alarm_set(ALARM_PREEMPTION, current_block() + 1, preempt_at_block);
    return 0;
}

void preemption_follow_tape(void)
{
    if (!is_preempted[self.id])
        return;
    if (tape_next_is(EVENT_PREEMPTED))
        alarm_set(ALARM_PREEMPTION, (uint64_t)tape_next_integer(0),
                  tape_next_integer(1) == AT_WRITE ? replay_write : preempt_at_block);
    else if (self.last_event == EVENT_PREEMPTED)
        alarm_set(ALARM_PREEMPTION, 0, NULL);
}

bool preemption_has_later_threads(bool (*has_events)(int thread))
{
    for (int thread = 0; is_preempted[self.id] && thread < program_threads; thread++)
        if (is_preempted[thread] && has_events(thread))
            return true;
    return false;
}
