// A thread of a recorded process as something to move about in. It knows no protocol and no
// runtime.
//
// Replay processes play three roles. A *checkpoint* is parked and never touched. A *scout* is
// copied from one, runs ahead to find something, and dies. A *viewer* is copied at a stop, for
// the client to do with as it likes, so nothing that the client does can change the run.
//
// A move has two halves. Planning finds where it ends and changes nothing, so it can be done ahead
// of time, on any one thread at once. Arriving makes that the present.
#pragma once

#include "replayer/process/requests.h"

struct timeline;

enum purpose {
    FOR_WALKING, // it needs to know what the user hides
    FOR_PAUSING, // and where the user wants to pause
    FOR_LOGGING, // only the logpoints
};

// Tells a scout's debugger something, in its own protocol. Several threads may do so at once.
typedef bool briefing(void *context, struct replica *scout, enum purpose purpose,
                      struct error *error);

struct timeline_client {
    briefing *brief;              // or NULL
    void (*nudge)(void *context); // from another thread, when there is news; or NULL
    void *context;
    int interrupt;   // planning is cut short while this is readable; or -1
    uint64_t memory; // for all of reprise and its replay processes, in bytes
    bool seeks_failures;
};

enum move_kind {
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
struct watchpoint {
    struct position anchor;
    size_t frame;
    const char *expression;
};

struct move {
    enum move_kind kind;
    briefing *launch; // starts a step in a paused scout
    void *launch_context;
    enum move_kind twin; // of a step: the backward move that undoes it, or else 0
    size_t frame;        // from 0, the innermost
    const char *expression;
    struct position position;
    bool prolongs_step;                   // the two are undone as one
    const struct watchpoint *watchpoints; // a move to a pause also ends where one changes
    size_t watchpoint_count;
};

// Where a move ends, with a process that is parked there.
struct stop {
    struct position position;
    struct replica *replica;
    enum move_kind twin;
    bool undoes_step, prolongs_step;
    size_t watchpoint; // the one that it ends at, from 1; or 0
};

// The first pass over the run goes on in the background. There is no present until a move arrives.
// All the replay processes die with the thread that calls this.
struct timeline *timeline_open(struct reader *reader, const struct process *process, int thread,
                               struct timeline_client client, struct error *error);
void timeline_close(struct timeline *timeline);

// A move that runs off either end stops there.
bool timeline_plan(struct timeline *timeline, const struct move *move, struct stop *stop,
                   struct error *error);
void timeline_arrive(struct timeline *timeline, struct stop stop); // takes its process
const struct stop *timeline_present(const struct timeline *timeline);

// Has steps back pass over what a step into from the present would, if that is more than usual.
bool timeline_note_leap(struct timeline *timeline, const struct move *step, struct error *error);

// Whether the expression names something. It is quick.
bool timeline_can_follow(struct timeline *timeline, const struct watchpoint *watchpoint,
                         struct error *error);

// The event that the plan under way has roughly come to, or else the first pass that it waits for.
// For any thread.
uint64_t timeline_progress(struct timeline *timeline);

// Hands `observer` what logpoints have SAID in the blocks from `*from` up to `until`, in no order.
// It looks back only until it has at least `enough`, and moves `*from` up to there.
bool timeline_collect_logs(struct timeline *timeline, uint64_t *from, uint64_t until, size_t enough,
                           struct observer observer, struct error *error);

// Learns of the scripts that the first pass has come to, and says whether a briefing for logging
// would set any print statement.
typedef bool print_binder(void *context, bool *any, struct error *error);

// Hands `observer` all that is PRINTED in the run, in order and as it is found, from any thread.
bool timeline_print(struct timeline *timeline, print_binder *bind, struct observer observer,
                    struct error *error);

// Gives a process that has run from one position to another while its profiler took samples. It is
// briefed with `start` first, and again if it has to start over. `observer` gets its ANCHORs.
struct replica *timeline_sample(struct timeline *timeline, struct position from,
                                struct position until, briefing *start, struct observer observer,
                                struct error *error);

// The position that a logpoint's sighting is of.
bool timeline_locate(struct timeline *timeline, struct position sighting, struct position *position,
                     struct error *error);

// A new process in which something was just said, and in which the objects that `observer` is told
// of can be inspected. `condition` is the logpoint's, if it was one.
struct replica *timeline_witness(struct timeline *timeline, const struct saying *saying,
                                 const char *condition, struct observer observer,
                                 struct error *error);

// To be called when a briefing for that purpose would say something else.
void timeline_settings_changed(struct timeline *timeline, enum purpose purpose);

// These two may be called while a plan is made. The first hands `observer` what the first pass has
// reported since the last call, and says whether there was any. The second has seen all of that.
bool timeline_take_news(struct timeline *timeline, struct observer observer);
struct replica *timeline_latest(struct timeline *timeline, struct error *error);

// Why the first pass ended before the tape did, or NULL. The run then ends where it last parked.
const char *timeline_trouble(struct timeline *timeline);
bool timeline_is_empty(struct timeline *timeline);            // the thread ran no JavaScript
bool timeline_has_inspector(const struct timeline *timeline); // without one, it cannot be debugged
bool timeline_await_event(struct timeline *timeline, uint64_t event, struct error *error);
bool timeline_await_end(struct timeline *timeline, struct error *error);

// Reports the CALLERs that scheduled `task`, and gives the task that they ran in.
bool timeline_describe_task(struct timeline *timeline, struct task task, struct observer observer,
                            struct task *parent, struct error *error);

// The place in the user's own code that stands for where the thread stopped, after its last event.
// Says whether that code was on the stack.
bool timeline_blame_end(struct timeline *timeline, struct run_end end, struct position *position,
                        bool *is_users, struct error *error);

// The place in the user's own code where an error began, or else where its test left off.
bool timeline_blame_error(struct timeline *timeline, const struct error_origin *origin,
                          struct position *position, bool *guessed, struct error *error);

// The user's call that ended the process, or else the end.
bool timeline_blame_exit(struct timeline *timeline, struct position *position, struct error *error);

// Likewise for an event, or for the thread's last before it.
bool timeline_blame_event(struct timeline *timeline, uint64_t event, struct position *position,
                          struct error *error);

// Likewise for an event that a native function made, which may have called JavaScript before.
bool timeline_blame_native_event(struct timeline *timeline, uint64_t event,
                                 struct position *position, struct error *error);

// The last position before the thread's last event up to `event`, whoever's code it is in. Its
// block is 0 if the program had not started by then.
bool timeline_position_at_event(struct timeline *timeline, uint64_t event,
                                struct position *position, struct error *error);

// A point names a place in the same way on every machine: process.thread.event.blocks.position.
// With only three parts, it is the user's statement that made the event. With four, it is the
// first or last of the user's statements in an attempt at a test. With six, it is a sighting.
enum { POINT_SIZE = 96 };
void timeline_point(const struct timeline *timeline, const struct stop *stop,
                    char point[POINT_SIZE]);
bool timeline_find_point(struct timeline *timeline, const char *point, struct position *position,
                         struct error *error);

// Of `sighting`, or of the block's first position if that is NULL.
void write_point(char point[POINT_SIZE], int process, int thread, struct waymark waymark,
                 const struct position *sighting);

// Of the attempt that the mark belongs to.
void write_test_point(char point[POINT_SIZE], const struct mark *mark, bool is_end);

// Whether it is such a point. The other two take only those.
bool is_test_point(const char *point);
uint64_t point_attempt(const char *point);
bool point_is_test_end(const char *point);

// The process that a point is in, or 0 if it is no point.
int point_process(const char *point);
int point_thread(const char *point);      // 0 too for the main thread
uint64_t point_blocks(const char *point); // since its event
uint64_t point_event(const char *point);  // which orders those of all processes
