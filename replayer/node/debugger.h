// The parts of the replaying agent that count, stop and inspect V8. They serve one thread.
#pragma once

#include "recorder/node/counter.h"
#include "recorder/node/optimizers.h"
#include "replayer/agent/replaying.h"

extern struct isolate *debugged;

static inline bool is_debugged_thread(void)
{
    return debugged && self.id == image->thread && on_tape();
}

// V8's v8::internal::Debug.
static inline void *debug_of(struct isolate *isolate)
{
    return (void *)*isolate_word(isolate, layout.isolate_debug);
}

// orders.c: reports that the process is parked, and obeys until an order lets the program run.
void park(void);

// running.c
void clock_start(void);
void run_near(uint64_t block);
void run_exact(uint64_t block);
void run_until(uint64_t block); // then stops for good
void run_to_event(uint64_t sequence);

// frames.c
typedef void function_visitor(v8_handle shared_info, void *context);
void each_function_on_stack(function_visitor *visit, void *context);
struct function_id id_of_function(v8_handle shared_info);
uint32_t stack_depth(void);
void describe_position(struct position *position);
bool is_runtime_script(v8_handle script);

// positions.c
bool is_hidden(v8_handle shared_info);
void seek_position(uint64_t index);
void walk_positions(uint64_t most_depth, const struct function_id *only, size_t count);
void scan_for_pauses(enum scan scan);
void pause_here(bool described);

// conditions.c: whether a breakpoint's condition may disturb V8's stepping.
extern bool stepping;

// inspector.c
void inspector_attach(void);
bool is_our_agent(void *const *agent); // a V8DebuggerAgentImpl
void inspector_require(void);
void inspector_send(const char *message, size_t size);
