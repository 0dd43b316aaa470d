// A whole JVM as a target (replayer/target/target.h). A script is a source file, a spot is the
// start of a line, and a tick is an event. Each function whose name starts with `jvm_op_` fills in
// the operation of that name.
#pragma once

#include "replayer/jvm/search/stacks.h"
#include "replayer/jvm/search/watchpoints.h"
#include "replayer/jvm/sources.h"
#include "replayer/target/target.h"
#include "replayer/timeline/timeline.h"

struct jvm_source {
    int script;
    char *path;           // from the root of the sources, as a class names it
    const char *recorded; // its path in the recording, or NULL if that lacks it
    char *url;
    ARRAY(int32_t) lines; // that have code, from 1 and in order, as far as the first pass has come
    UT_hash_handle hh;
};

// What a value_reference stands for.
struct jvm_reference {
    struct jvm_query query;
    bool is_range; // of an object's elements, which does not have its fields
    bool is_array; // so an expression can name its elements
};

struct jvm_target {
    struct target base;
    struct history *history;
    struct timeline_bookmark bookmark;

    ARRAY(struct jvm_source *) sources; // a script's id is its index plus one
    struct jvm_source *sources_by_path;
    bool has_recorded_source; // of some class that has been loaded

    uint32_t generations; // how many inspection processes there have been

    // What the references that were given since the last move stand for, and how many came before.
    ARRAY(struct jvm_reference) references;
    value_reference earlier_references;

    struct jdwp_session *jdwp; // or NULL
};

struct jvm_stop {
    struct stop base;
    struct jvm_point point;
    struct candidate_stop found; // what a search has found here, or zeroed

    struct replica *inspection; // a copy of the process that is parked here, or NULL
    uint32_t generation;        // of that copy, which numbers its objects with it
    bool has_given_objects;

    // These are known once the stop is described.
    struct jvm_stacks stacks;
    bool runs_own_code; // the thread that runs has a frame whose source is recorded
};

static inline struct jvm_target *jvm_target_of(struct target *target)
{
    return (struct jvm_target *)target;
}

static inline struct jvm_stop *jvm_present(const struct jvm_target *jvm)
{
    return (struct jvm_stop *)jvm->base.present;
}

// sources.c

// Adds a script for the file if it has none.
struct jvm_source *jvm_source_at(struct jvm_target *jvm, const char *path);
const struct jvm_source *jvm_source_of(const struct jvm_target *jvm, int script,
                                       struct error *error);
void jvm_sources_add_lines(struct jvm_target *jvm, struct message response, const void *data);
void jvm_sources_free(struct jvm_target *jvm);

// Java counts lines from 1, and a spot counts them from 0.
struct location jvm_location(const struct jvm_source *source, int line);
int jvm_line_of(struct spot spot);

json_t *jvm_op_script_text(struct target *target, int script, struct error *error);
bool jvm_op_breakable_spots(struct target *target, struct script_range range, spot_list *spots,
                            struct error *error);

// breakpoints.c

// Adds a probe for each line that the breakpoint stands on. `expressions` is empty if they stop.
void jvm_add_probes(const struct jvm_target *jvm, const struct breakpoint *breakpoint,
                    const char *expressions, probe_list *probes);

// Lists in the stop the breakpoints that have ended the search there.
void jvm_list_breakpoints(const struct jvm_target *jvm, struct jvm_stop *stop);

bool jvm_op_resolve_site(struct target *target, struct site *site, location_list *locations,
                         struct error *error);

// hits.c

struct jvm_point jvm_hit_point(const struct console_entry *hit);

bool jvm_op_collect_hits(struct target *target, struct hit_search *search, console_entry_list *hits,
                         struct error *error);
bool jvm_op_count_passed(struct target *target, struct console_entry *const *hits, size_t count,
                         size_t *passed, struct error *error);
value_list jvm_op_entry_arguments(const struct console_entry *entry);

// moves.c

struct stop *jvm_op_plan(struct target *target, const struct move *move, struct error *error);
bool jvm_op_check_ignore_list(struct target *target, const struct ignore_list *list,
                              struct error *error);

// stops.c

struct jvm_stop *jvm_stop_open(struct jvm_target *jvm, struct jvm_point point, struct error *error);
// Stops at the end of the run, or as late as it can if it diverges.
struct jvm_stop *jvm_stop_open_last(struct jvm_target *jvm, struct error *error);
void jvm_stop_free(struct jvm_stop *stop); // NULL is fine

// Thread 0 is the one that is shown, and its frames count from the innermost that is shown.
struct jvm_query jvm_stop_frame(const struct jvm_stop *stop, struct frame_id frame);

// These go around a request to a stop's inspection process. The first replaces one that is lost.
// The second gives `is_answered` back, and drops a process that has not answered.
struct replica *jvm_inspection_begin(struct jvm_target *jvm, struct jvm_stop *stop,
                                     struct error *error);
bool jvm_inspection_end(struct jvm_stop *stop, bool is_answered, struct error *error);

// jvm_find_step_origin(), in the present.
bool jvm_find_origin(struct jvm_target *jvm, struct jvm_query frame, struct step_origin *origin,
                     struct error *error);

bool jvm_op_describe(struct target *target, struct stop *stop, struct error *error);
void jvm_op_stacks(struct target *target, stack_list *stacks);

// target.c

void jvm_op_catch_up(struct target *target);

// trails.c

bool jvm_op_trail(struct target *target, struct frame_id frame, struct call_trail *trail,
                  struct error *error);

// values.c

bool jvm_op_scopes(struct target *target, struct frame_id frame, scope_list *scopes,
                   struct error *error);
bool jvm_op_variables(struct target *target, value_reference reference,
                      struct variable_filter filter, variable_list *variables, struct error *error);
bool jvm_op_evaluate(struct target *target, struct evaluation evaluation, struct value *value,
                     struct error *error);
bool jvm_op_thrown(struct target *target, struct value *value, struct error *error);
bool jvm_op_check_syntax(struct target *target, const char *condition, const char *log_arguments,
                         struct error *error);
bool jvm_op_member_names(struct target *target, struct evaluation owner, text_list *names,
                         struct error *error);
char *jvm_op_member_expression(const char *owner, const char *name);

// watches.c

// Finds what the expression names in that frame. The watch target is to be closed even if this
// fails.
bool jvm_watch_at(struct jvm_target *jvm, struct jvm_stop *stop, struct frame_id frame,
                  const char *expression, struct jvm_watch_target *watched, struct error *error);

static inline struct jvm_watch_target *jvm_watch_target_of(struct watch *watch)
{
    return (struct jvm_watch_target *)watch;
}

// Finds the nearest change that a watchpoint sees between the present and `limit`, and gives the
// watchpoint's id. The limit's event is 0 if there is none.
bool jvm_find_watched_change(struct jvm_target *jvm, bool backwards, struct jvm_point limit,
                             struct jvm_change *found, uint32_t *id, struct error *error);

struct watch *jvm_op_open_watch(struct target *target, struct point point, struct frame_id frame,
                                const char *expression, struct error *error);
void jvm_op_close_watch(struct watch *watch);
bool jvm_op_check_last_change(struct target *target, const struct move *move, struct error *error);
