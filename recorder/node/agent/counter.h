// A thread's clock, which counts blocks of JavaScript. With V8's block coverage every tier counts
// the same blocks, and counter.S counts them down to the next alarm. The clock runs on a thread
// that is being debugged, and on all threads of a counted recording and its replays.
#pragma once

#include "recorder/node/agent/v8.h"

// counter.S knows the offsets of the first four fields.
struct counter {
    uintptr_t observer;    // unless it is 0, observe_block sees each block before it is counted
    uint64_t left;         // until `alarm_block`
    uintptr_t stack_floor; // a function that begins below it calls forced_throws_on_deep_stack()
    bool ours_alone;       // the program has not asked for coverage
    bool started;
    uint64_t alarm_block;
};

extern THREAD_LOCAL struct counter counter;
extern bool counted; // the recording was made with the clock running

static inline uint64_t block_of(const struct counter *of)
{
    return of->alarm_block - of->left;
}

static inline uint64_t current_block(void)
{
    return block_of(&counter);
}

// Code that is compiled from now on is counted. Later calls do nothing.
void counter_start(void);

// What runs between these two is not counted.
uint64_t counter_suspend(void);
void counter_resume(uint64_t suspended);

// Alarms that are due in the same block run in this order.
enum alarm {
    ALARM_DEBUGGER,
    ALARM_PREEMPTION, // its handler never touches V8
    ALARM_TERMINATION,
    ALARM_FORCED_THROW,
    ALARM_INTERRUPT,
    ALARM_SAMPLER,
    ALARM_COUNT
};

// A handler may touch V8 only if `interpreted` is true, and may then throw by giving v8_thrown().
// Otherwise it gives 0.
typedef v8_object alarm_handler(bool interpreted);

// The handler runs once, at the start of `block`, which must be in the future. NULL clears the
// alarm.
void alarm_set(enum alarm alarm, uint64_t block, alarm_handler *handler);

// Asks V8 to call `function` on the isolate's thread, at its next safe point. Any thread may call
// this.
void interrupt(struct isolate *isolate, void (*function)(void));
