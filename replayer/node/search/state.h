// The state of a cursor, and what the files of this folder call in each other.
//
// A *copy* is a process that is copied from a checkpoint, runs ahead to find something, and is
// freed. An *activation* is a part of a call that runs without a break: from its start, or from
// where it is resumed, to its next await, yield or return.
#pragma once

#include "base/threads.h"
#include "replayer/node/search/listings.h"
#include "replayer/node/thread_tests.h"
#include "replayer/timeline/checkpoints.h"

typedef ARRAY(struct position) position_list;
typedef ARRAY(struct exact_function) function_list;
typedef ARRAY(struct node_frame) frame_list;

// The positions or hits in the blocks from `from` up to `until`.
struct window {
    uint64_t from, until;
    position_list positions;
    bool keeps_first; // of too many positions, by ending earlier; otherwise it begins later
};

// A forward step. Where one ends can depend on where it began, so a search cannot always undo it.
struct step {
    struct position from;
    struct moment to;
    enum cursor_move_kind inverse;
};

struct cursor {
    int process, thread;
    struct timeline *timeline;
    struct timeline_bookmark bookmark;
    struct cursor_client client;
    const struct thread_tests *tests; // the timeline's
    _Atomic bool awaits_first_pass;

    struct cursor_stop present;
    ARRAY(struct step) steps;
    struct position start, end;                      // in block 0 until they are needed
    struct position first_statement, last_statement; // of the user's code; likewise
    struct moment origin;      // where the plan under way looks for pauses from
    _Atomic uint64_t progress; // the block that the plan under way has come to

    struct window walked; // the last one, which the next move mostly needs again

    // These hold what is known of where the debugger would pause.
    struct activity interest;
    uint64_t interest_until; // how far the scripts go that `interest` was worked out for
    ARRAY(struct window) scanned;
};

static inline struct moment moment_after(struct moment moment)
{
    return (struct moment){.block = moment.block, .index = moment.index + 1};
}

// cursor.c

// Waits until the first pass has come to `block`, or is over, and gives the last block it has seen.
bool cursor_await_block(struct cursor *cursor, uint64_t block, uint64_t *last_block,
                        struct error *error);

// Waits likewise for an event. `*found` is the thread's last event up to that one, or zeroes.
bool cursor_find_event(struct cursor *cursor, uint64_t event, struct timeline_event *found,
                       struct error *error);

// Gives a new process that is parked at the start of `block`, and moves the focus there.
struct replica *cursor_reach(struct cursor *cursor, uint64_t block, struct error *error);

// Has the client give its settings to `copy`, which may be NULL. It frees the copy if that fails.
struct replica *cursor_configure(struct cursor *cursor, struct replica *copy, enum purpose purpose,
                                 struct error *error);

// segments.c

// Each narrows the blocks from `from` up to `until` at one end, and gives the new end. It leaves
// out the segments in which nothing that is `wanted` happened.
uint64_t segments_skip_back(struct cursor *cursor, const struct activity *wanted, uint64_t from,
                            uint64_t until);
uint64_t segments_skip_forward(struct cursor *cursor, const struct activity *wanted, uint64_t from,
                               uint64_t until);

struct block_range {
    uint64_t from, until;
};

// The blocks of the last segment that starts at or before `block`. The first pass has made one.
struct block_range segments_around(struct cursor *cursor, uint64_t block);

// positions.c

// Gives a new process that is parked at that moment.
struct replica *positions_visit(struct cursor *cursor, struct moment moment, struct error *error);

// Makes `cursor->walked` hold the block before `until`. If it does not yet, a copy walks there from
// `from`.
bool positions_walk(struct cursor *cursor, uint64_t from, uint64_t until, struct error *error);

// Runs `copy`, which may be NULL, and frees it. `window` gets the hits that it reports. If there
// are very many, the window is narrowed to those that it keeps. `progress` may be NULL.
bool positions_collect_hits(struct replica *copy, struct message request, const void *data,
                            struct window *window, _Atomic uint64_t *progress, struct error *error);

// Gives the stack at a position, with the innermost frame first. `status` may be NULL.
bool positions_read_frames(struct cursor *cursor, const struct position *position,
                           frame_list *frames, struct replica_status *status, struct error *error);

// Like cursor_locate(), for a hit from a copy that set out at `earliest`. A hit that is at
// no position, such as a pause inside WebAssembly, gives the next position.
bool positions_resolve_hit(struct cursor *cursor, struct position hit, struct moment earliest,
                           struct position *position, struct error *error);

// Finds the first position at or after `moment`, or else the end.
bool positions_first_from(struct cursor *cursor, struct moment moment, struct position *position,
                          struct error *error);

// Finds the last position in `block`, or else before it.
bool positions_last_up_to(struct cursor *cursor, uint64_t block, struct position *last,
                          struct error *error);

// These fill in `cursor->start` and `cursor->end`, unless they are known.
bool positions_find_start(struct cursor *cursor, struct error *error);
bool positions_find_end(struct cursor *cursor, struct error *error);

// windows.c

// A search that goes from one end of a range of blocks towards the other, in rounds.
struct window_search {
    struct cursor *cursor;
    bool backward;
    uint64_t from, until;          // what is left to search
    const struct activity *wanted; // segments without it are passed over; or NULL

    // This fills in a window's hits. Several threads call it at once.
    bool (*scan)(const struct window_search *search, struct window *window, int interrupt,
                 struct error *error);
    const void *context;

    // A round leaves its windows here, the nearest first. Only the last of them can have hits.
    struct window windows[MOST_CORES];
    size_t count;
    uint64_t width;
};

bool windows_run_round(struct window_search *search, struct error *error);
void windows_free(struct window_search *search);

// pauses.c

// Moves `*target` up to the last pause between it and the present, if there is one.
bool pauses_find_last(struct cursor *cursor, struct position *target, struct error *error);

// Finds where a move forwards from the present ends.
bool pauses_find_next(struct cursor *cursor, const struct cursor_move *move,
                      struct position *target, struct error *error);

// Finds the activity without which the debugger would not pause or log in the blocks up to
// `*until`.
bool pauses_ask_interest(struct cursor *cursor, enum purpose purpose, struct activity *interest,
                         uint64_t *until, struct error *error);
void pauses_forget(struct cursor *cursor);

// logs.c

// Runs a copy with the logpoints over those blocks, and hands `observer` all that it reports.
bool logs_scan(struct cursor *cursor, uint64_t from, uint64_t until, int interrupt,
               struct observer observer, struct error *error);

// steps.c

struct step_search {
    struct position from;
    uint32_t deepest;
    bool any;           // any position will do, not only one where a step pauses
    bool in_activation; // it goes no further than the start of the running activation
    bool even_hidden;

    // The search fills in the rest.
    struct position candidate; // where the step ends, if the position before it agrees
    bool has_candidate, found, left_activation;
    size_t skipped; // positions between the candidate and `from`
};

// Finds the last position before `from` that fits, or else the start of the run.
bool steps_search_back(struct cursor *cursor, struct step_search *search, struct position *target,
                       struct error *error);

// origins.c

// `*adjacent` says whether no position lies between the target and `from`.
bool origins_step_back_over(struct cursor *cursor, struct position from, bool any,
                            struct position *target, bool *adjacent, struct error *error);
bool origins_step_back_out(struct cursor *cursor, struct position from, struct position *target,
                           struct error *error);

// Finds the first position of the call that `from` is in.
bool origins_find_entry(struct cursor *cursor, struct position from, struct position *target,
                        struct error *error);

// Finds the last position in frame number `frame`, at or before `from`.
bool origins_go_to_frame(struct cursor *cursor, struct position from, size_t frame,
                         struct position *target, struct error *error);

// Finds the last position in the user's innermost frame. With `across_tasks` it also looks at the
// stack that scheduled the task. It gives `from` if there is no such frame.
bool origins_find_user_frame(struct cursor *cursor, struct position from, bool across_tasks,
                             struct position *target, bool *found, struct error *error);

// tests.c

struct user_search {
    uint64_t from, until;             // blocks
    uint64_t first_event, last_event; // that the position may follow
    uint32_t attempt;                 // or 0 if it is not known which task works for which
    bool backward;

    bool found;  // if not, the position is left as it was
    bool is_own; // the position's task is known to work for that attempt
};

// Finds the first or the last position of the user's code in an attempt at a test.
bool tests_find_user_code(struct cursor *cursor, struct user_search *search,
                          struct position *position, struct error *error);

// Finds where an attempt begins or ends. That is in the runner if none of the user's code ran.
bool tests_find_edge(struct cursor *cursor, const struct test_span *span, bool is_end,
                     struct position *position, struct error *error);

// calls.c

// Follows a call back from the query's anchor, which is a position, until `field` of its history
// is known or the call's start is found. For a local it goes at least to before the pivot.
bool calls_follow(struct cursor *cursor, struct call_query query, struct call_history *history,
                  const struct position *field, struct error *error);

// tasks.c

// Finds the first position after the task was scheduled. Its block is 0 if that was before the
// start.
bool tasks_find_scheduling(struct cursor *cursor, struct task task, struct position *position,
                           struct error *error);

// listings.c

// The first parks at the start of a block, unless the copy is there already.
bool listings_walk(struct replica *copy, struct change_listing listing, uint64_t until,
                   struct observer observer, struct error *error);
bool listings_walk_to_anchor(struct replica *copy, struct change_listing listing,
                             struct observer observer, struct error *error);
bool listings_follow_local(struct cursor *cursor, const struct call_query *query,
                           struct observer observer, struct error *error);

// changes.c

bool changes_find_last(struct cursor *cursor, const struct cursor_move *move,
                       struct position *target, struct error *error);

// Ends a move to a pause sooner if one of its watchpoints changes on the way: forwards just after
// the write, and backwards just before it.
bool changes_stop_at_watchpoints(struct cursor *cursor, const struct cursor_move *move,
                                 struct cursor_stop *stop, struct error *error);

// heap_watch.c

// A change is known by the first position after it.
struct change_search {
    struct moment after, up_to;
    bool wants_first; // or else the last
};

// Finds out what the watchpoint names on the heap, in a copy that is parked at its anchor.
bool heap_watch_resolve(struct replica *copy, const struct cursor_watchpoint *watchpoint,
                        struct watch_target *target, struct error *error);

// It leaves `*change` in block 0 if there is none.
bool heap_watch_search(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                       struct watch_target target, struct change_search search,
                       struct moment *change, struct error *error);

// See cursor_list_changes().
bool heap_watch_list(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                     struct watch_target target, struct observer observer, struct error *error);
