// A target is one user's place on a timeline: one thread of Node, or a whole JVM. Each runtime
// fills in `struct target_ops`, and the debugger (server/debugger/) is their only caller.
//
// A move has two halves. plan() finds where it ends and changes nothing, so the debugger can do
// that ahead of time. arrive() makes that stop the present. All questions about frames and values
// are then answered by a copy of the process that is thrown away at the next move, so nothing that
// a client does can change the run.
//
// Any operation may fail with ERROR_KILLED, and the debugger then tries again.
#pragma once

#include "replayer/runtime.h"
#include "replayer/target/failed_conditions.h"
#include "replayer/target/stop_conditions.h"
#include "replayer/target/values.h"

struct timeline;

// A runtime puts this at the start of a struct of its own. The debugger fills it in before open().
struct target {
    const struct runtime_ops *runtime;
    const struct target_ops *ops;
    const struct process *process;
    int thread;
    struct timeline *timeline;
    const struct recorded_sources *recorded;
    const struct stop_conditions *conditions;
    int interrupt; // a descriptor; any wait is cut short while it is readable

    struct stop *present; // NULL until the first move
    struct scripts scripts;
    struct console console;
    struct failed_conditions failed_conditions;

    // These lead back to the debugger.
    void *context;
    void (*stop_planning)(void *context); // waits until no plan() runs on another thread
    void (*on_printed)(void *context, const char *method,
                       const value_list *values); // by evaluate()
};

// What to list with collect_hits().
struct hit_search {
    const struct breakpoint *breakpoint; // or NULL for all logpoints
    uint64_t from, until;                // ticks, of which the first is 1
    size_t enough;
};

// What has run in one call of a function.
struct call_trail {
    location_list locations; // in no order, and perhaps with repeats

    // The call has run too many statements to go over, so only its latest are known. Earlier ones
    // may be missing.
    bool is_partial;
};

struct target_ops {
    size_t size;         // of the runtime's own struct
    bool can_plan_ahead; // plan() and describe() may run on another thread, beside inspection

    void (*open)(struct target *target);
    void (*close)(struct target *target);

    // Adds the scripts and the console's entries that the first pass has come to.
    void (*catch_up)(struct target *target);

    // No plan is under way when this is called. It may be NULL.
    void (*conditions_changed)(struct target *target, enum conditions_change change);

    // Moving. A move that runs off either end stops there, or says that it `has_run_off`.
    // MOVE_TO_LOCATION is only ever forwards. A point that the run lacks fails with ERROR_INVALID.
    // The first move has no present to start from, and is to the start, the end or a point.
    // describe() may come before or after arrive(), or never. arrive() may be NULL, and is called
    // once `present` is the new stop.
    struct stop *(*plan)(struct target *target, const struct move *move, struct error *error);
    bool (*describe)(struct target *target, struct stop *stop, struct error *error);
    void (*arrive)(struct target *target, const struct move *move);
    void (*free_stop)(struct stop *stop);
    bool (*stop_is_lost)(
        const struct stop *stop); // it was killed while it waited; if can_plan_ahead

    // The event that the work under way has roughly come to. For any thread.
    uint64_t (*progress)(struct target *target);

    // Scripts, as far as the first pass has come.
    json_t *(*script_text)(struct target *target, int script, struct error *error); // a string
    bool (*breakable_spots)(struct target *target, struct script_range range, spot_list *spots,
                            struct error *error);
    // Adds to the list where a site stands. It may give the site a name, and its script's hash.
    bool (*resolve_site)(struct target *target, struct site *site, location_list *locations,
                         struct error *error);
    bool (*check_ignore_list)(struct target *target, const struct ignore_list *list,
                              struct error *error);
    // Fails with ERROR_INVALID if a breakpoint could not have that condition or those arguments.
    bool (*check_syntax)(struct target *target, const char *condition, const char *log_arguments,
                         struct error *error);

    // Rewrites an expression whose names are as they were written, for the code that runs at that
    // location. The result is to be freed. It may be NULL for a runtime that keeps the names.
    // `is_mapped` says that a client has already put in the compiled names of renamed variables.
    char *(*compile_expression)(struct target *target, struct location location,
                                const char *written, bool is_mapped);

    // Whether a condition may write to the console, which makes it a logpoint too. It may be NULL.
    bool (*condition_logs)(const char *condition);

    // Logpoints and counted hits. The first lists hits in order. It looks back from `until` only
    // until it has enough, and moves `from` up to there.
    bool (*collect_hits)(struct target *target, struct hit_search *search, console_entry_list *hits,
                         struct error *error);
    // Of the logpoints' hits in the present's tick, how many are not after the present.
    bool (*count_passed)(struct target *target, struct console_entry *const *hits, size_t count,
                         size_t *passed, struct error *error);
    value_list (*entry_arguments)(const struct console_entry *entry);
    // The same values, whose objects can be opened as they were then. It may be NULL.
    value_list (*open_entry)(struct target *target, const struct console_entry *entry);

    // Watchpoints. The first fails with ERROR_INVALID if the expression names nothing that can be
    // watched from that frame at that point.
    struct watch *(*open_watch)(struct target *target, struct point point, struct frame_id frame,
                                const char *expression, struct error *error);
    void (*close_watch)(struct watch *watch);
    // The same check for MOVE_TO_LAST_CHANGE from the present. It is quick.
    bool (*check_last_change)(struct target *target, const struct move *move, struct error *error);

    // Inspection, of a present that has been described. The stack of the thread that has stopped
    // comes first. Listing stacks and scopes needs no replay process. If that process is lost or
    // cut short, the runtime makes another when it next needs one, and sets the present's
    // `is_stale`.
    void (*stacks)(struct target *target, stack_list *stacks);
    bool (*scopes)(struct target *target, struct frame_id frame, scope_list *scopes,
                   struct error *error);
    bool (*variables)(struct target *target, value_reference reference,
                      struct variable_filter filter, variable_list *variables, struct error *error);
    // An expression that is wrong, or throws, fails with ERROR_INVALID.
    bool (*evaluate)(struct target *target, struct evaluation evaluation, struct value *value,
                     struct error *error);
    bool (*thrown)(struct target *target, struct value *value, struct error *error);
    // Adds what the call in that frame has run before the present, across its awaits and yields. It
    // replays the call.
    bool (*trail)(struct target *target, struct frame_id frame, struct call_trail *trail,
                  struct error *error);
    // The names that may follow a dot after that expression. NULL means those of its variables.
    bool (*member_names)(struct target *target, struct evaluation owner, text_list *names,
                         struct error *error);
    // The expression for a variable of the object that `owner` gives, to be freed; or NULL.
    char *(*member_expression)(const char *owner, const char *name);

    // A runtime that speaks a frontend's protocol itself lets that pass through. Either may be
    // NULL.
    const struct inspector_ops *inspector; // inspector_ops.h
    const struct jdwp_ops *jdwp;           // jdwp_ops.h
};
