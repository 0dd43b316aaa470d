// The clock of a replay, and stopping by it. V8's block coverage makes all tiers count the same
// blocks, and counter.S counts them down to an alarm.
#include "replayer/node/debugger.h"

enum { COVERAGE_BLOCK_COUNT = 3 };

// How often a long run says how far it has come: some tens of milliseconds.
enum { PROGRESS_STRIDE = 4 << 20 };

enum goal { GOAL_NEAR, GOAL_STOP };

NODE_FUNCTION(void, select_coverage, struct isolate *, int);
NODE_FUNCTION(void, request_interrupt, struct isolate *, void (*)(struct isolate *, void *),
              void *);

// For counter.S.
void count_one_block(void);
static void *original_counter;
NODE_BINDING(count_block, count_one_block, original_counter);
void *c_entry;
NODE_BINDING(c_entry, NULL, c_entry);
uint64_t blocks_to_alarm = END_OF_TIME;
bool alarm_is_exact;

static uint64_t alarm_block = END_OF_TIME, goal_block;
static enum goal goal;
static struct place last_event;
static uint64_t awaited_event = END_OF_TIME;

void counter_start(void)
{
    select_coverage(debugged, COVERAGE_BLOCK_COUNT);
}

uint64_t current_block(void)
{
    return alarm_block - blocks_to_alarm;
}

struct place current_place(void)
{
    return (struct place){current_block(), last_event.event, last_event.event_block};
}

void note_event(uint64_t sequence)
{
    last_event = (struct place){.event = sequence, .event_block = current_block()};
    if (sequence >= awaited_event)
        report_and_exit(REPORT_STOPPED);
}

static void set_alarm(uint64_t block, bool exact)
{
    blocks_to_alarm = block - current_block();
    alarm_block = block;
    alarm_is_exact = exact;
}

uint64_t counter_suspend(void)
{
    uint64_t left = blocks_to_alarm;
    blocks_to_alarm = END_OF_TIME;
    return left;
}

void counter_resume(uint64_t suspended)
{
    blocks_to_alarm = suspended;
}

static void head_for(enum goal new_goal, uint64_t block)
{
    uint64_t now = current_block();
    goal = new_goal;
    goal_block = block > now ? block : now + 1;
    set_alarm(goal_block - now > PROGRESS_STRIDE ? now + PROGRESS_STRIDE : goal_block, false);
}

static void on_interrupt(struct isolate *isolate, void *context)
{
    (void)isolate, (void)context;
    park();
}

// The stack cannot be walked here, so V8 is asked to call back at its next safe place.
void on_rough_alarm(void)
{
    if (current_block() < goal_block) {
        report(REPORT_PROGRESS, current_block(), 0, NULL, 0);
        reports_flush();
        head_for(goal, goal_block);
    } else if (goal == GOAL_STOP) {
        report_and_exit(REPORT_STOPPED);
    } else {
        set_alarm(END_OF_TIME, false);
        request_interrupt(debugged, on_interrupt, NULL);
    }
}

v8_object on_exact_alarm(void)
{
    set_alarm(END_OF_TIME, false);
    park();
    return 0;
}

void run_near(uint64_t block)
{
    allow_optimizers();
    head_for(GOAL_NEAR, block);
}

void run_exact(uint64_t block)
{
    forbid_optimizers();
    set_alarm(block, true);
}

void run_until(uint64_t block)
{
    head_for(GOAL_STOP, block);
}

void run_to_event(uint64_t sequence)
{
    awaited_event = sequence;
    allow_optimizers();
    run_until(END_OF_TIME);
}
