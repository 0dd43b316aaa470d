// What the files of Node's replay agent share. They run inside a replay process, where they count,
// stop and inspect the JavaScript of one thread, the debugged thread. requests.c is the place to
// start.
#pragma once

#include "recorder/node/agent/counter.h"
#include "recorder/node/agent/frames.h"
#include "recorder/node/agent/optimizers.h"
#include "replayer/agent/replaying.h"
#include "replayer/node/protocol.h"

extern struct isolate *debugged;

static inline bool is_debugged_thread(void)
{
    return debugged && self.id == image->thread && on_tape();
}

// Returns V8's v8::internal::Debug.
static inline void *debug_of(struct isolate *isolate)
{
    return (void *)*isolate_word(isolate, layout.isolate_debug);
}

// requests.c: reports that the process is parked, and answers requests until one lets the program
// run.
void park(void);

// The debugger's own work goes between these calls. It is kept off the tape and is not counted, and
// the other threads stand still.
uint64_t debugger_enter(void);
void debugger_leave(uint64_t suspended);

// running.c: runs the debugged thread up to a block, or for a while.
void clock_start(void);
uint64_t current_event(void);
// The block must come after the last event.
struct event_offset event_offset_of(uint64_t block);
void run_segment(uint64_t milliseconds);
void run_near(uint64_t block);
void run_exact(uint64_t block);
void run_until(uint64_t block); // The process ends there.
// The same, and calls `function` there first. That may be in any tier, so it must not allocate.
void run_until_then(uint64_t block, void (*function)(void));

// observers.c: `function` is called as each block begins, from any of V8's tiers, and must not
// touch V8.
typedef void block_function(v8_object closure, bool begins_call);
void observe_blocks(block_function *function); // NULL stops it

// Does the same, but only for a function's first block since it was last forgotten. `slot` is a Smi
// that numbers the function's blocks.
typedef void new_function_observer(v8_object shared_info, v8_object closure, v8_object slot);
void observe_new_functions(new_function_observer *observer);
void forget_seen_function(v8_object shared_info);
void forget_seen_functions(void);

// Passes the slots of statements to coverage_count(), and observes no block.
void observe_statements(void);

// activity.c: notes which functions run in each segment of the first pass.
void activity_begin(void);
void activity_end(void); // It reports the segment, if one is under way.
bool is_in_segment(void);
void note_activity(uint32_t bit);
bool is_elusive(v8_handle script, v8_handle shared_info, bool is_on_stack);
// Returns whether a debugger of the recorded run set that breakpoint.
bool is_programs_breakpoint(v8_handle breakpoint);
// Unlike a client's request for the same, this does not widen what searches look for.
void pause_on_exceptions(bool pause);
void report_interest(void);

// frames.c: reads the JavaScript stack of the debugged thread.
void each_frame(frame_visitor *visit, void *context);
uint32_t stack_depth(void);
bool has_frames(void);
int instruction_of(struct call_frame call);
v8_object script_of_function(v8_object shared_info);
struct exact_function exact_function_of(v8_handle shared_info);
bool is_exact_function(v8_handle shared_info, struct exact_function function);
v8_object generator_in(struct call_frame call); // It returns 0 if there is none.
bool has_been_suspended(v8_object generator);
void describe_position(struct position *position);
void report_frames(void);
void report_callers(const char *description, bool is_await);
struct caller innermost_caller(void);
void report_location(void);
enum owner owner_of_frame(struct call_frame call);
// Writes a text such as "cart.js:12".
void describe_location(struct call_frame call, char *text, size_t room);
struct caller caller_at(struct call_frame call, bool at_its_start);
enum owner owner_of(v8_handle script);
enum owner owner_of_function(v8_handle shared_info); // on any thread
bool is_runtime_script(v8_handle script);

// positions.c: counts and visits the positions at which V8 can pause.
bool is_hidden(v8_handle shared_info);
void hide_runtime(void);
void seek_position(uint64_t index);
void visit_positions(void (*visit)(struct moment moment, enum position_kind kind),
                     const struct exact_function *only, size_t count);
void stop_visiting(void);
struct position hit_here(enum position_kind kind);
void walk_positions(uint64_t most_depth, const struct exact_function *only, size_t count);
void visit_user_positions(void (*visit)(struct moment moment, enum position_kind kind));
void walk_user_positions(void);
void scan_for_pauses(enum scan scan, uint64_t first_block);
// In a scan, returns the position at which V8 is deciding whether to pause.
struct position position_being_decided(void);
void pause_here(bool described);

// A listener is told of throws, and of the returns and suspensions of the functions that are
// marked.
struct exit_listener {
    void (*at_exit)(void);
    void (*at_throw)(v8_handle exception);
    // A pause of the program's own debugger has cleared the marks.
    void (*marks_lost)(void);
};

void listen_for_exits(const struct exit_listener *listener);
void mark_exits(v8_handle shared_info);

// statements.c: knows the user's own files, and reports the statements that run in them.
bool statements_is_file(v8_handle script);
void statements_note_script(v8_handle script);
bool statements_own_function(v8_object closure);
bool statements_own_frame(struct call_frame call);
void statements_walk(void); // See REQUEST_WALK_STATEMENTS.

// conditions.c: evaluates expressions in a frame.
extern bool stepping;
v8_handle evaluate_in(struct call_frame call, const char *source);

// predicates.c: evaluates a compiled condition. Returns false if V8 must evaluate it instead.
// `*result` is the number 0 if it has thrown, and NULL if the guard has refused it.
bool predicate_evaluate(v8_handle source, v8_handle *result);
// Returns v8_thrown() to stop a compiled condition from calling that function, or else 0.
v8_object veto_call(v8_object closure);

// scopes.c: puts off copying variables while a pause is described.
void defer_scopes(bool defer);
v8_handle variables_of_scope(void *scope); // It returns them as an object.

// locals.c
void report_stack(void);
void report_outer_value(const char *expression, uint64_t frame);

// prints.c: evaluates the print statements of `reprise log`. If print_in_place() returns false, the
// expression has side effects, and needs print_in_copy().
typedef v8_handle evaluation(void *context); // It returns NULL if it has thrown.
bool is_print(v8_handle condition);
bool print_in_place(v8_handle condition, uint64_t block, evaluation *evaluate, void *context);
void print_in_copy(v8_handle condition, uint64_t block, evaluation *evaluate, void *context);

// evaluation_clock.c: the second gives the recorded time at a block since the last event.
void evaluation_clock_set_spans(const struct time_span *list, size_t count);
int64_t evaluation_clock_at(uint64_t block);

// tracer.c and paths.c
void trace_calls(void);
void trace_path(void);

// flow/: traces which value came from which. The last two do nothing until the first is called, and
// never make V8 allocate.
void trace_flow(const struct flow_query *query);
void flow_note_unwinding(v8_object exception);
void flow_note_settling(v8_object promise, v8_object value);

// sampler.c
void start_sampling(void);
void sampler_note_event(void);

// promise_hooks.c: hides a promise from hooks that the program turns on later.
bool hides_spare_promises(struct isolate *isolate);
void hide_spare_promise(v8_object promise);

// pending.c: see REQUEST_WATCH_PROMISES.
void pending_watch(uint64_t until);

// tasks.c
void tasks_start(void);
const double *find_resource_ids(struct isolate *isolate); // Node's counters of async resources
void count_scheduled(uint64_t scheduled[TASK_SERIES]);
void describe_task(struct node_status *place);
void run_to_task(struct task task, bool from_its_block);

// calls.c
void follow_call(const struct call_query *query);

// watch_targets.c
void report_local(const char *expression);
void report_target(const char *expression, uint64_t frame);

// writes.c: from now on, `function` is called before each instruction of the interpreter that may
// write to the heap. It must not touch V8. A process may call this only once.
void observe_writes(void (*function)(void));

// watch.c
void track_target(const struct watch_target *target, uint64_t until, int64_t clock);
void watch_positions(void);
void watch_at(struct moment moment, enum position_kind kind);
void watch_blocks(void);

// lineage.c: tracks which attempt at a test the running task works for. 0 means that it is not
// known.
void lineage_start(const double *resource_ids);
void lineage_follow(const struct test_switch *switches, size_t count);
void lineage_switch(uint32_t attempt);
void lineage_note_event(uint64_t previous);
void lineage_note_promise_task(bool is_running, uint32_t attempt);
uint32_t lineage_attempt(void);
bool lineage_is_following(void);

// error_origins.c
void origins_note_throw(v8_handle exception);

bool origins_know_of_tests(void);

// Visits the errors that were made or thrown below the user's code, the latest first, while `visit`
// returns true. `place` is a text such as "cart.js:12".
typedef bool user_error_visitor(v8_handle error, const char *place, void *context);
void origins_each_of_user(user_error_visitor *visit, void *context);
void origins_report_printed(v8_handle error);

// printed_errors.c
void note_printed_errors(const struct iovec *pieces, size_t size);

// console.c
void console_start(void);
uint64_t console_count(void);
void console_note_evaluated_call(void *frame); // of a probed function
// While this is on, each entry is reported as it comes.
void describe_console(bool describe);
void run_to_console_entry(uint64_t number);
bool is_logpoint(v8_handle condition);
void report_logged(v8_handle condition, v8_handle arguments);
void evaluate_logpoint(const char *condition);

// inspector.c
void *inspector_session(void); // It returns NULL if Node has no inspector.
void inspector_attach(void);
bool is_our_agent(void *const *agent); // `agent` is a V8DebuggerAgentImpl.
void inspector_require(void);
void inspector_send(const char *message, size_t size);
bool inspector_is_answering(void); // so whatever JavaScript runs is a client's
