// A cursor moves about in one thread of a recorded Node process. It finds where each move ends, by
// running copies of a timeline's checkpoints. It speaks no debugger's protocol: its client does
// that for it, in callbacks.
//
// A move has two halves. Planning finds where it ends and changes nothing, so it can be done ahead
// of time, on any one thread at once. Arriving makes that the present. A client inspects a copy of
// the present's process, so nothing that it does can change the run.
#pragma once

#include "replayer/node/protocol.h"
#include "replayer/process/requests.h"
#include "replayer/timeline/timeline.h"

struct cursor;
struct flow_options;

// Which of the client's settings a copy needs.
enum purpose {
    FOR_WALKING, // the scripts that the user hides
    FOR_PAUSING, // those, and where the user wants to pause
    FOR_LOGGING, // only the logpoints
};

// Sends commands to the debugger in a copy. Several threads may call it at once.
typedef bool cursor_setup(void *context, struct replica *copy, enum purpose purpose,
                          struct error *error);

struct cursor_client {
    cursor_setup *configure; // or NULL
    void *context;
    int interrupt; // planning is cut short while this is readable; or -1
};

enum cursor_move_kind {
    FORWARD_TO_PAUSE,
    FORWARD_STEP,
    BACK_TO_PAUSE,
    BACK_INTO,      // to where a step into would last have paused
    BACK_OVER,      // likewise, in this call or its callers
    BACK_OUT,       // to the call that made this frame, or to where its task was scheduled
    BACK_TO_ENTRY,  // of the call in frame number `frame`
    BACK_TO_CHANGE, // to just before `expression`, in frame number `frame`, got its value
    TO_START,
    TO_END,
    TO_POSITION,
    TO_PROGRESS, // about as far as the last plan came before it was interrupted
};

// What an expression named at one position, in one of its frames.
struct cursor_watchpoint {
    struct position anchor;
    size_t frame;
    const char *expression;
};

struct cursor_move {
    enum cursor_move_kind kind;
    cursor_setup *launch; // starts a step in a paused copy
    void *launch_context;
    size_t frame; // from 0, the innermost
    const char *expression;
    struct position position;
    const struct cursor_watchpoint *watchpoints; // a move to a pause also ends where one changes
    size_t watchpoint_count;

    // A pause is sought from the very start or end of the process, and not from the present.
    bool from_edge;
};

// Where a move ends, with a process that is parked there.
struct cursor_stop {
    struct position position;
    struct replica *replica;
    bool undoes_step;
    size_t watchpoint;      // the one that it ends at, from 1; or 0
    struct moment origin;   // where pauses were sought from
    bool is_first, is_last; // of all the positions in the process

    // The client sets these after a forward step, before it arrives.
    enum cursor_move_kind inverse; // the backward move that undoes it, or else 0
    bool prolongs_step;            // it and the step before are undone as one
};

// Opens a cursor on a timeline of its own. The first pass goes on in the background. There is no
// present until a move arrives.
struct cursor *cursor_open(struct reader *reader, const struct process *process, int thread,
                           struct timeline_options options, struct error *error);

// The same for a client, on a timeline that others may share. It takes a reference of its own.
struct cursor *cursor_open_on(struct timeline *timeline, struct cursor_client client);
void cursor_close(struct cursor *cursor);

// A move that runs off either end stops there.
bool cursor_plan(struct cursor *cursor, const struct cursor_move *move, struct cursor_stop *stop,
                 struct error *error);
void cursor_arrive(struct cursor *cursor, struct cursor_stop stop); // takes its process
const struct cursor_stop *cursor_present(const struct cursor *cursor);

// A line and a column in the code that ran, which count from 0.
struct cursor_location {
    int script, line, column;
};

struct cursor_filter {
    bool (*accepts)(void *context, struct cursor_location location);
    void *context;
};

// Finds the first or the last statement in the user's files that `filter` accepts, or else that end
// of the process. The first pass has come to each script that the filter is asked about.
bool cursor_find_edge(struct cursor *cursor, bool is_end, struct cursor_filter filter,
                      struct position *position, struct error *error);

struct cursor_trail {
    ARRAY(struct cursor_location) locations;
    bool is_partial; // the call began too many positions ago to be followed from its start
};

// Finds the locations that the call in a frame of the present has come to, before the one where it
// is. The caller frees the list even after a failure.
bool cursor_find_trail(struct cursor *cursor, size_t frame, struct cursor_trail *trail,
                       struct error *error);

// Checks quickly that the watchpoint's expression names something.
bool cursor_can_follow(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                       struct error *error);

// Gives the event that the plan under way has roughly come to, or else the first pass that it waits
// for. Any thread may call it.
uint64_t cursor_progress(struct cursor *cursor);

// Hands `observer` the console entries that logpoints make in the blocks from `*from` up to
// `until`, in no order. It looks back only until it has at least `enough`, and moves `*from` up to
// there.
bool cursor_collect_logs(struct cursor *cursor, uint64_t *from, uint64_t until, size_t enough,
                         struct observer observer, struct error *error);

// A client learns here of the scripts that the first pass has come to, and says whether it has a
// print statement for any of them.
typedef bool print_binder(void *context, bool *any, struct error *error);

// Hands `observer` all that is PRINTED in the run, in order and as it is found, from any thread.
bool cursor_print(struct cursor *cursor, print_binder *bind, struct observer observer,
                  struct error *error);

// Finds where the runner starts or ends the attempt that a test's point names. The point itself
// means the first or last statement of the user's, which leaves out any wait before or after that.
bool cursor_find_test_bound(struct cursor *cursor, struct point point, struct position *position,
                            struct error *error);

typedef ARRAY(struct time_span) time_span_list;

// Estimates the time between the thread's readings of the clock, wherever those are far apart. It
// waits for the first pass to end.
bool cursor_estimate_times(struct cursor *cursor, struct reader *reader, time_span_list *spans,
                           struct error *error);

// Gives a process that has run from one position to another while its profiler took samples.
// `start` turns the profiler on, in each process that is tried. `observer` gets the clock samples.
struct replica *cursor_sample(struct cursor *cursor, struct position from, struct position until,
                              cursor_setup *start, struct observer observer, struct error *error);

// Finds the position of a *hit*. A search that stops only here and there cannot count positions, so
// the index of a hit counts only those in its block that look the same.
bool cursor_locate(struct cursor *cursor, struct position hit, struct position *position,
                   struct error *error);

// Gives a new process that has just made that console entry, and in which the objects that
// `observer` is told of can be inspected. `condition` is the logpoint's, or NULL for the program's
// own entry.
struct replica *cursor_copy_at_entry(struct cursor *cursor, const struct console_header *header,
                                     const char *condition, struct observer observer,
                                     struct error *error);

// Call this when the client's settings for that purpose have changed.
void cursor_settings_changed(struct cursor *cursor, enum purpose purpose);

// These two may be called while a plan is made. The first hands `observer` the events of the first
// pass since the last call. The second gives a new process that knows all that those told of.
void cursor_take_events(struct cursor *cursor, struct observer observer);
struct replica *cursor_latest(struct cursor *cursor, struct error *error);

// Fails if the first pass ended before the tape did. The run then ends where it last parked.
bool cursor_check_first_pass(struct cursor *cursor, struct error *error);
bool cursor_is_empty(struct cursor *cursor);            // the thread ran no JavaScript
bool cursor_has_inspector(const struct cursor *cursor); // without one, it cannot be debugged
bool cursor_await_event(struct cursor *cursor, uint64_t event, struct error *error);
bool cursor_await_end(struct cursor *cursor, struct error *error);

// Reports the AWAITER and the CALLERs that scheduled `task`, and gives the task that they ran in.
// A runner goes from one test to the next, so a task that it has scheduled has none of these.
bool cursor_describe_task(struct cursor *cursor, struct task task, struct observer observer,
                          struct task *parent, struct error *error);

// Each of the next five finds a position in the user's own code that stands for something.
//
// This one is for where the thread stopped, after its last event. `*is_users` says whether that
// code was on the stack.
bool cursor_blame_end(struct cursor *cursor, struct run_end end, struct position *position,
                      bool *is_users, struct error *error);

// This one is for where an error began, or else where its test left off.
bool cursor_blame_error(struct cursor *cursor, const struct error_origin *origin,
                        struct position *position, bool *guessed, struct error *error);

// This one is for the call that ended the process, or else the end.
bool cursor_blame_exit(struct cursor *cursor, struct position *position, struct error *error);

// This one is for an event, or for the thread's last event before it.
bool cursor_blame_event(struct cursor *cursor, uint64_t event, struct position *position,
                        struct error *error);

// This one is for an event of a native function, which may have called JavaScript before.
bool cursor_blame_native_event(struct cursor *cursor, uint64_t event, struct position *position,
                               struct error *error);

// Finds the last position before the thread's last event up to `event`, whoever's code it is in.
// Its block is 0 if the program had not started by then.
bool cursor_position_at_event(struct cursor *cursor, uint64_t event, struct position *position,
                              struct error *error);

// The two parts of a stop's point are the blocks since its event, and its index in that block.
struct point cursor_point(const struct cursor *cursor, const struct cursor_stop *stop);

// Fails with ERROR_INVALID if the thread has no such point.
bool cursor_find_point(struct cursor *cursor, struct point point, struct position *position,
                       struct error *error);

// Finds the code that has made a log call, which begins at that point, or a write, which is the
// point's event. That is the user's innermost frame, or else a library's.
bool cursor_find_writer(struct cursor *cursor, struct point point, struct position *position,
                        struct error *error);

// Finds the moment of a flow's goal, and the block in which its test starts.
bool cursor_plan_flow(struct cursor *cursor, const struct flow_options *options,
                      struct flow_query *query, struct error *error);

// Hands `observer` the flow. `expression` is for the compiled code, or NULL.
bool cursor_trace_flow(struct cursor *cursor, struct flow_query query, const char *expression,
                       struct observer observer, struct error *error);

// Gives the point of a `union flow_time`. No event after `event` came before that time.
struct point cursor_flow_point(struct cursor *cursor, uint64_t time, uint64_t event);

// Gives the point of `hit`, or of the block's first position if that is NULL. It needs no replay.
struct point node_point(int process, int thread, struct event_offset offset,
                        const struct position *hit);
