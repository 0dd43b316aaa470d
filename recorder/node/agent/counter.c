#include "recorder/node/agent/counter.h"

#include "recorder/node/agent/forced_throws.h"

NODE_FUNCTION(void, request_interrupt, struct isolate *, void (*)(struct isolate *, void *),
              void *);

// counter.S uses these.
void count_one_block(void);
void *original_counter, *c_entry;
NODE_BINDING(count_block, count_one_block, original_counter);
NODE_BINDING(c_entry, NULL, c_entry);
struct span interpreter_span;

THREAD_LOCAL struct counter counter = {.left = END_OF_TIME, .alarm_block = END_OF_TIME};
bool counted;

static THREAD_LOCAL struct {
    uint64_t block;
    alarm_handler *handler;
} alarms[ALARM_COUNT];

// The program's own coverage must leave the clock running.
NODE_HOOK(void, select_coverage, struct isolate *isolate, int mode)
{
    counter.ours_alone = counter.started && mode == COVERAGE_BEST_EFFORT;
    if (!counter.ours_alone)
        real_select_coverage(isolate, counter.started ? COVERAGE_BLOCK_COUNT : mode);
}

void counter_start(void)
{
    if (counter.started)
        return;
    struct span first = node_spans[SYMBOL_count_in_interpreter];
    struct span last = node_spans[SYMBOL_count_in_interpreter_widest];
    interpreter_span = (struct span){first.start, last.start + last.size - first.start};
    counter.started = counter.ours_alone = true;
    outside_enter();
    real_select_coverage(v8_current_isolate(), COVERAGE_BLOCK_COUNT);
    outside_leave();
}

uint64_t counter_suspend(void)
{
    uint64_t left = counter.left;
    counter.left = END_OF_TIME;
    return left;
}

void counter_resume(uint64_t suspended)
{
    counter.left = suspended;
}

static void schedule_next_alarm(void)
{
    uint64_t now = current_block(), next = END_OF_TIME;
    for (int i = 0; i < ALARM_COUNT; i++)
        if (alarms[i].handler && alarms[i].block > now && alarms[i].block < next)
            next = alarms[i].block;
    counter.alarm_block = next;
    counter.left = next - now;
}

void alarm_set(enum alarm alarm, uint64_t block, alarm_handler *handler)
{
    alarms[alarm].block = block;
    alarms[alarm].handler = handler;
    schedule_next_alarm();
}

static v8_object run_alarms(bool interpreted)
{
    if (counter.left)
        return forced_throws_on_deep_stack(interpreted);
    v8_object result = 0;
    for (int i = 0; i < ALARM_COUNT; i++) {
        alarm_handler *handler = alarms[i].block == current_block() ? alarms[i].handler : NULL;
        if (handler && result) { // a block can throw only once
            alarm_set(i, current_block() + 1, handler);
        } else if (handler) {
            alarm_set(i, 0, NULL);
            result = handler(interpreted);
        }
    }
    return result;
}

// Preemption's alarm rings very often. If no other is due, it runs here and the block then goes on
// as usual, so that the program's own coverage still counts it.
bool alarm_run_quietly(void)
{
    for (int i = 0; i < ALARM_COUNT; i++)
        if (i != ALARM_PREEMPTION && alarms[i].handler && alarms[i].block == current_block())
            return false;
    alarm_handler *handler = alarms[ALARM_PREEMPTION].handler;
    alarm_set(ALARM_PREEMPTION, 0, NULL);
    if (handler)
        handler(false);
    return true;
}

v8_object alarm_in_interpreter(void)
{
    return run_alarms(true);
}

void alarm_in_compiled_code(void)
{
    run_alarms(false);
}

static void on_interrupt(struct isolate *isolate, void *function)
{
    (void)isolate;
    ((void (*)(void))function)();
}

void interrupt(struct isolate *isolate, void (*function)(void))
{
    request_interrupt(isolate, on_interrupt, (void *)function);
}
