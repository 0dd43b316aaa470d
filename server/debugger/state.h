// The inside of a debugger, for the files of this folder.
#pragma once

#include "replayer/process/requests.h"
#include "replayer/timeline/timeline.h"
#include "server/debugger/breakpoints.h"
#include "server/debugger/cancel.h"
#include "server/debugger/client.h"

#include <pthread.h>
#include <stdatomic.h>

enum { ENTRIES_SHOWN = 1000 };

// How many of the program's entries and of the logpoints' a console holds.
struct console_extent {
    size_t written, logged;
    unsigned edition;
};

struct client {
    uint64_t id;
    const struct client_ops *ops;
    void *context;

    bool shows_console, shows_progress;
    struct console_extent shown;
    bool knows_early_end; // it has been told why the replay ends before the tape does

    // A later choice has a higher order, and a default has order 0.
    unsigned throws, throws_order;
    struct ignore_list ignore_list;
    unsigned ignore_order;
    bool breakpoints_are_off, skips_all;
};

// The ticks from `from` up to `until`, whose hits are in the target's `console.logged`.
struct logged_range {
    uint64_t from, until;
    struct point counted_at; // the present, when `passed` was worked out
    size_t passed;           // how many of the hits are not after it
};

enum { GUESS_COUNT = 2 };

struct prefetch {
    struct move last_move;
    ARRAY(struct script_range) last_skipped; // which that move points to

    struct guess {
        struct move move;
        struct stop *stop;  // or NULL
    } guesses[GUESS_COUNT]; // the likeliest comes first
    bool is_running;
    pthread_t thread;
    atomic_int done, wanted; // how many guesses
};

struct work {
    int depth;
    struct target *target;
    int done; // an eventfd that ends the thread, or -1 if no client shows progress
    pthread_t thread;
};

// What debugger_check_move() has found out about a move to a point.
struct checked_move {
    struct point point;
    bool goes_to_writer;
    struct stop *stop;                 // or NULL
    struct target *target;             // that the stop is in, if that is not the debugger's
    struct stop_conditions conditions; // of that target, until it is the debugger's
};

struct debugger {
    struct debugger_options options;
    struct cancel *cancel;
    ARRAY(struct client) clients;

    struct target *target; // NULL until it is started
    struct timeline_bookmark bookmark;
    struct timeline *shared_timeline; // the first, if other debuggers may be opened beside this one
    size_t scripts_announced;
    bool has_told_of_pass_error;

    ARRAY(struct target *) visited; // which are still open; the last that was left comes last
    const struct target *too_large; // the target, if there will be no room to keep it; or NULL

    struct stop_conditions conditions;
    unsigned conditions_edition; // counts their changes
    uint32_t last_id;            // of a breakpoint or a watchpoint
    unsigned last_order;         // of a choice

    struct logged_range logged;
    unsigned console_edition; // changes when what consoles hold may no longer be right

    bool is_backward, has_moved;
    struct point destination;
    struct checked_move checked;
    struct tracker *tracker; // NULL until a line of output is asked about
    struct prefetch prefetch;
    struct work work;
};

// Calls one of the operations of each client that has it.
#define TELL_CLIENTS(debugger, operation, ...)                                                     \
    ARRAY_EACH (told_, &(debugger)->clients)                                                       \
        if (told_->ops->operation)                                                                 \
    told_->ops->operation(told_->context, ##__VA_ARGS__)

// clients.c
struct client *debugger_client(const struct debugger *debugger, uint64_t id);
void debugger_begin_work_on(struct debugger *debugger, struct target *target);

// divergence.c

// Call this when a move has failed with `error`. If its point lies after a divergence, this gives
// the last stop that replays, and otherwise NULL.
struct stop *divergence_prepare_nearest(const struct debugger *debugger, struct target *target,
                                        const struct move *move, struct error *error);
void divergence_arrive(struct debugger *debugger, struct stop *stop, struct stop *left,
                       const struct move *move);
void divergence_tell(struct debugger *debugger);

// targets.c
struct target *debugger_open_target(struct debugger *debugger, int process, int thread,
                                    const struct stop_conditions *conditions, struct error *error);
// The same for a thread other than the present's, which may be open still.
struct target *debugger_visit_target(struct debugger *debugger, int process, int thread,
                                     const struct stop_conditions *conditions, struct error *error);
void debugger_close_target(struct target *target); // NULL is fine
void debugger_change_target(struct debugger *debugger, struct target *target);
void debugger_free_stop(const struct target *target, struct stop *stop); // NULL is fine

// visited.c
void visited_keep(struct debugger *debugger, struct target *target); // or closes it; NULL is fine
struct target *visited_take(struct debugger *debugger, int process, int thread); // or NULL
void visited_make_room(struct debugger *debugger); // for one more target
void visited_close_all(struct debugger *debugger);

// moves.c. The first plans a move, and describes its stop if people are waiting.
struct stop *debugger_prepare(const struct debugger *debugger, struct target *target,
                              const struct move *move, struct error *error);
void debugger_forget_check(struct debugger *debugger);
bool debugger_go_to_first_stop(struct debugger *debugger, const char *at, struct error *error);

// prefetch.c. Nothing else may plan, or change the conditions, until the prefetch is stopped.
void prefetch_note_move(struct debugger *debugger, const struct move *move);
void prefetch_start(struct debugger *debugger);
void prefetch_stop(struct debugger *debugger);
struct stop *prefetch_take(struct debugger *debugger, const struct move *move); // and stops

// breakpoints.c. A change of the conditions goes between the first two.
void conditions_begin_change(struct debugger *debugger);
void conditions_end_change(struct debugger *debugger, enum conditions_change change);
bool breakpoint_may_log(const struct debugger *debugger, const struct breakpoint *breakpoint);
void breakpoint_forget_hits(struct debugger *debugger, struct breakpoint *breakpoint);
void breakpoints_remove_client(struct debugger *debugger, uint64_t client);
void breakpoints_leave_target(struct debugger *debugger); // removes what means nothing in another

// compiled_sites.c
void site_compile(struct target *target, const struct breakpoint *breakpoint, struct site *site,
                  const location_list *locations);
void site_forget_compiled(struct site *site);
void sites_compile_for_new_scripts(struct debugger *debugger, size_t first);

// failed_conditions.c. The first gives a text such as "cart.js:12", to be freed.
char *breakpoint_describe_place(struct debugger *debugger, struct breakpoint *breakpoint);
void breakpoints_tell_of_failures(struct debugger *debugger);

// choices.c
void choices_combine(struct debugger *debugger);
void choices_leave_target(struct debugger *debugger);

// hits.c: lists the hits of each breakpoint that has a rule, unless that has been done.
void hits_count(struct debugger *debugger);

// logpoints.c
void logpoints_forget(struct debugger *debugger);
void logpoints_catch_up(struct debugger *debugger); // with the present

// console.c: brings every client's console up to the present.
void console_update(struct debugger *debugger);
void console_tell_printed(void *debugger, const char *method, const value_list *values);
