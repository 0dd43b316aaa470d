// The timeline's own parts: its state, and the errands that scouts run for it.
#pragma once

#include "base/threads.h"
#include "replayer/node/search/cursor.h"
#include "replayer/node/thread_tests.h"
#include "replayer/timeline/checkpoints.h"

typedef ARRAY(struct position) position_list;
typedef ARRAY(struct function_id) function_list;
typedef ARRAY(struct node_frame) frame_list;

// Positions or sightings in the blocks from `from` up to `until`.
struct window {
    uint64_t from, until;
    position_list positions;
};

// A forward step. Where one ends can depend on where it began, so a search cannot always undo it.
struct step {
    struct position from;
    struct moment to;
    enum cursor_move_kind twin;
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
    struct position start, end; // in block 0 until they are needed
    _Atomic uint64_t progress;  // the block that the plan under way has come to

    struct window walked; // the last, which the next move mostly needs again

    // What is known of where the debugger would pause.
    struct activity interest;
    uint64_t interest_until; // as far as the scripts that it was worked out for go
    ARRAY(struct window) scanned;
};

// cursor.c

// Waits until the first pass has come to `block`, or is over. Gives the last block that it has
// seen.
bool cursor_await_block(struct cursor *cursor, uint64_t block, uint64_t *last_block,
                        struct error *error);

// Waits likewise for an event. `*found` is the thread's last event up to that one, or zeroes.
bool cursor_find_event(struct cursor *cursor, uint64_t event, struct timeline_event *found,
                       struct error *error);

// Gives a new process that is parked at the start of `block`, and moves the focus there.
struct replica *cursor_reach(struct cursor *cursor, uint64_t block, struct error *error);

// segments.c

// Each narrows the blocks from `from` up to `until` at one end, and gives the new end. It leaves
// out the segments in which nothing that is `wanted` happened.
uint64_t segments_skip_back(struct cursor *cursor, const struct activity *wanted, uint64_t from,
                            uint64_t until);
uint64_t segments_skip_forward(struct cursor *cursor, const struct activity *wanted, uint64_t from,
                               uint64_t until);

// scouts.c

// Briefs `scout`, which may be NULL. It is freed if that fails.
struct replica *cursor_configure(struct cursor *cursor, struct replica *copy, enum purpose purpose,
                                 struct error *error);

// A new process, parked there.
struct replica *positions_visit(struct cursor *cursor, struct moment moment, struct error *error);

// Makes `timeline->walked` hold the block before `until`, walking from `from` if it does not yet.
bool positions_walk(struct cursor *cursor, uint64_t from, uint64_t until, struct error *error);

// Runs `scout`, which may be NULL, and frees it. `window` gets the positions that it reports. Of
// very many it keeps the last, and then starts later. `progress` may be NULL.
bool positions_collect_hits(struct replica *copy, struct message request, const void *data,
                            struct window *window, _Atomic uint64_t *progress, struct error *error);

// `place` may be NULL.
bool positions_read_frames(struct cursor *cursor, const struct position *position,
                           frame_list *frames, struct replica_status *status, struct error *error);

// The position that it is a sighting of, for a scout that set out at `earliest`. One that is at no
// position, such as a pause inside WebAssembly, moves on to the next that is.
bool positions_resolve_hit(struct cursor *cursor, struct position sighting, struct moment earliest,
                           struct position *position, struct error *error);

// The first position at or after `moment`, or the end.
bool positions_first_from(struct cursor *cursor, struct moment moment, struct position *position,
                          struct error *error);

// Each makes sure of that field of the timeline.
bool positions_find_start(struct cursor *cursor, struct error *error);
bool positions_last_up_to(struct cursor *cursor, uint64_t block, struct position *last,
                          struct error *error);
bool positions_find_end(struct cursor *cursor, struct error *error);

// search.c: runs errands over windows side by side, from one end of some blocks towards the other.
struct window_search {
    struct cursor *cursor;
    bool backward;
    uint64_t from, until;          // what is left
    const struct activity *wanted; // other legs are passed over; or NULL
    bool (*scan)(const struct window_search *search, struct window *window, int interrupt,
                 struct error *error);
    const void *context;

    uint64_t width;
    struct window
        windows[MOST_CORES]; // of the last round, nearest first; only the last has positions
    size_t count;
};

bool windows_run_round(struct window_search *search, struct error *error);
void windows_free(struct window_search *search);

// pauses.c: where the debugger would pause by itself.
bool pauses_find_last(struct cursor *cursor, struct position *target, struct error *error);
bool pauses_find_next(struct cursor *cursor, const struct cursor_move *move,
                      struct position *target, struct error *error);

// The activity without which the debugger would not pause or log, in the blocks up to `*until`.
bool pauses_ask_interest(struct cursor *cursor, enum purpose purpose, struct activity *interest,
                         uint64_t *until, struct error *error);
void pauses_forget(struct cursor *cursor);

// steps.c: these leave `*target` at the start if they find nothing.
struct step_search {
    struct position from;
    uint32_t deepest;
    bool any;           // any position will do, not only one where a step pauses
    bool in_activation; // no further than where this call began or was last resumed
    bool even_hidden;

    struct position candidate; // where the step ends, if the position before it agrees
    bool has_candidate, found, left_activation;
    size_t skipped; // positions between the candidate and `from`
};

bool steps_search_back(struct cursor *cursor, struct step_search *search, struct position *target,
                       struct error *error);

// origins.c: where calls and tasks came from.
bool origins_step_back_over(struct cursor *cursor, struct position from, bool any,
                            struct position *target, bool *adjacent, struct error *error);
bool origins_step_back_out(struct cursor *cursor, struct position from, struct position *target,
                           struct error *error);
bool origins_find_entry(struct cursor *cursor, struct position from, struct position *target,
                        struct error *error);

// The last position in frame number `frame`, at or before `from`.
bool origins_go_to_frame(struct cursor *cursor, struct position from, size_t frame,
                         struct position *target, struct error *error);

// The last position in the user's innermost frame, on the stack or else on that of what scheduled
// the task. It is `from` if none is found.
bool origins_find_user_frame(struct cursor *cursor, struct position from, bool across_tasks,
                             struct position *target, bool *found, struct error *error);

// tests.c: finds the first or last position of the user's code in an attempt at a test.
struct user_search {
    uint64_t from, until;             // blocks
    uint64_t first_event, last_event; // that the position may follow
    uint32_t attempt;                 // or 0 if it is not known which task works for which
    bool backward;

    bool found;  // or else the position is left as it was
    bool is_own; // its task is known to work for that attempt
};

bool tests_find_user_code(struct cursor *cursor, struct user_search *search,
                          struct position *position, struct error *error);

// Where an attempt begins or ends. It is in the runner if none of the user's code ran.
bool tests_find_edge(struct cursor *cursor, const struct test_span *span, bool is_end,
                     struct position *position, struct error *error);

// calls.c: looks back from the anchor, a position, until `field` of its biography is known, and
// for a local until before the pivot; or else to the call's start.
bool calls_follow(struct cursor *cursor, struct pursuit query, struct biography *history,
                  const struct position *field, struct error *error);

// tasks.c: the first position after it was scheduled. Its block is 0 if that was before the start.
bool tasks_find_scheduling(struct cursor *cursor, struct task task, struct position *position,
                           struct error *error);

// changes.c
bool changes_find_last(struct cursor *cursor, const struct cursor_move *move,
                       struct position *target, struct error *error);

// Ends a move to a pause sooner, if one of its watchpoints changes on the way: forwards just after
// the write, and backwards just before it.
bool changes_stop_at_watchpoints(struct cursor *cursor, const struct cursor_move *move,
                                 struct cursor_stop *stop, struct error *error);

// A change is known by the first position after it.
struct change_search {
    struct moment after, up_to;
    bool wants_first; // and else the last
};

// twins.c: for what lies on the heap. `change->block` is 0 if there is none.
bool heap_watch_resolve(struct replica *copy, const struct cursor_watchpoint *watchpoint,
                        struct subject *target, struct error *error);
bool heap_watch_search(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                       struct subject target, struct change_search search, struct moment *change,
                       struct error *error);
