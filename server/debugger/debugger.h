// The one debugger under every frontend and query. It holds the present, the breakpoints and the
// console, and reaches a runtime only through `struct target_ops`. It knows no protocol.
//
// Call debugger_new() and debugger_start(), and then move and inspect in any order. A frontend also
// adds its clients (client.h), who set breakpoints (breakpoints.h) and hear what happens. Use a
// debugger from one thread; only its `struct cancel` is for any.
//
// Starting replays up to the first stop, and a move may replay much of the run. Inspection takes
// milliseconds.
#pragma once

#include "replayer/target/target.h"

struct cancel;
struct debugger;
struct timeline_pool;

struct debugger_options {
    const struct recorded_sources *recorded; // with the recording's reader
    const struct process *process;
    int thread;
    uint64_t memory;                 // for checkpoints, in bytes
    struct timeline_pool *timelines; // where its timelines come from and stay, or NULL

    // People are waiting, so each stop is described at once and likely moves are planned ahead.
    bool is_interactive;
    const char *failure; // what to say of the first stop, if that is at a failure; or NULL

    // Both may be NULL. The first is called from any thread, when debugger_settle() has work to do.
    // The second hears of an error that no caller is there to be told of.
    void (*wake)(void *context);
    void (*on_error)(void *context, const char *text);
    void *context;
};

// It costs nothing until it is started.
struct debugger *debugger_new(struct debugger_options options, struct error *error);
void debugger_free(struct debugger *debugger); // NULL is fine

// A debugger with a present and breakpoints of its own, on the timeline that `first` was started
// on. It shares that one's checkpoints, and may be used on another thread.
struct debugger *debugger_new_beside(const struct debugger *first, struct error *error);

// Opens the timeline, and goes to "start", "end" or a point. With NULL there is no present yet.
bool debugger_start(struct debugger *debugger, const char *at, struct error *error);
bool debugger_is_started(const struct debugger *debugger);

// Ends all its replay processes and threads. After that it can only be freed. NULL is fine.
void debugger_stop(struct debugger *debugger);

struct cancel *debugger_cancel(const struct debugger *debugger);
struct target *debugger_target(const struct debugger *debugger);
const struct stop *debugger_present(const struct debugger *debugger);

// The point that the last move was given, which may name the present in another way; or no point.
struct point debugger_destination(const struct debugger *debugger);

// What the options say of the failure, until the first move; or NULL.
const char *debugger_failure(const struct debugger *debugger);

// Gives the point of one of the run's failures. If that is not known yet, it takes a replay.
bool debugger_find_failure(struct debugger *debugger, size_t index, struct point *point,
                           struct error *error);

// Takes in the scripts and the console's entries that the first pass has come to.
void debugger_catch_up(struct debugger *debugger);

// A server calls this after each message. With `is_idle`, none waits, so there is time to bring
// consoles up to date and to plan ahead.
void debugger_settle(struct debugger *debugger, bool is_idle);

// Moving

// Reads "start", "end" or a point as the move that goes there.
bool debugger_parse_destination(const struct debugger *debugger, const char *at, struct move *move,
                                struct error *error);

// Checks that a move can be made, so that a frontend can refuse it before it answers. What this
// finds out is kept for debugger_move().
bool debugger_check_move(struct debugger *debugger, const struct move *move, struct error *error);

// Clients hear that the program resumes, and then that it stops, exactly once, even if the move
// fails. If `error` is NULL, their consoles are told why. A move that is cancelled fails with
// ERROR_INTERRUPTED, although it has gone some of the way. A point may be in another thread or
// process, which then becomes the target.
bool debugger_move(struct debugger *debugger, const struct move *move, struct error *error);

// Goes to where another debugger on this timeline has gone since the last call, if any has.
bool debugger_follow_others(struct debugger *debugger);

// Whether a frontend's own forward buttons are turned round.
bool debugger_is_backward(const struct debugger *debugger);
void debugger_set_backward(struct debugger *debugger, bool backward);

// Inspection of the present. `struct target_ops` says more of each.

bool debugger_stacks(struct debugger *debugger, stack_list *stacks, struct error *error);
bool debugger_scopes(struct debugger *debugger, struct frame_id frame, scope_list *scopes,
                     struct error *error);
bool debugger_variables(struct debugger *debugger, value_reference reference,
                        struct variable_filter filter, variable_list *variables,
                        struct error *error);
bool debugger_evaluate(struct debugger *debugger, struct evaluation evaluation, struct value *value,
                       struct error *error);
bool debugger_thrown(struct debugger *debugger, struct value *value, struct error *error);
bool debugger_member_names(struct debugger *debugger, struct evaluation owner, text_list *names,
                           struct error *error);

// A line that a call has run.
struct call_line {
    struct source source;
    int line; // from 0, as in a spot
};

struct call_lines {
    ARRAY(struct call_line)
    lines;                   // in the originals if there is a source map; each once, in order
    struct call_trail trail; // the same in the code that ran, and whether any may be missing
};

// Lists the lines of a frame's function that have run in this very call before the present, across
// its awaits and yields. That takes a replay of the call, which a client can cancel. `lines` starts
// zeroed, and is to be freed even after a failure.
bool debugger_lines_of_call(struct debugger *debugger, struct frame_id frame,
                            struct call_lines *lines, struct error *error);
void call_lines_free(struct call_lines *lines);

// These two need no replay process.
char *debugger_member_expression(const struct debugger *debugger, const char *owner,
                                 const char *name);
value_list debugger_entry_arguments(const struct debugger *debugger,
                                    const struct console_entry *entry);

// Sources

// A string, or NULL.
json_t *debugger_source_text(struct debugger *debugger, struct source source, struct error *error);

// A spot at which the program can stop.
struct breakable {
    struct spot generated, original;
};

typedef ARRAY(struct breakable) breakable_list;

// Those in a part of a script's own text.
bool debugger_breakable_spots(struct debugger *debugger, struct script_range range,
                              spot_list *spots, struct error *error);

// Those in one line of a source, in generated order.
bool debugger_breakables(struct debugger *debugger, struct source source, int line,
                         breakable_list *breakables, struct error *error);

// The first at or after a spot, which may be on a later line. It fails with ERROR_INVALID if there
// is none.
bool debugger_find_breakable(struct debugger *debugger, struct source source, struct spot wanted,
                             struct breakable *found, struct error *error);

// Either text may be NULL.
bool debugger_check_syntax(struct debugger *debugger, const char *condition,
                           const char *log_arguments, struct error *error);

// Passes a request to the target's own inspector, which it must have (target/inspector_ops.h).
struct inspector_request;
char *debugger_ask_scripts(struct debugger *debugger, const struct inspector_request *request,
                           struct error *error);
char *debugger_ask_present(struct debugger *debugger, const struct inspector_request *request,
                           struct error *error);

// Work of one's own on the target goes between these two. Clients can interrupt it, and hear how
// far it has come. The second says whether it was interrupted.
void debugger_begin_work(struct debugger *debugger);
bool debugger_end_work(struct debugger *debugger);
