// One thread of Node as a target. This header is for this folder, and for Node's queries.
//
// V8's own inspector answers nearly every question, in one of three kinds of replay process. The
// *inspection process* is a copy of the present. The *script process* is as late in the run as the
// first pass has come. A *console process* has just written an entry to the console.
#pragma once

#include "replayer/node/names/names.h"
#include "replayer/node/scripts.h"
#include "replayer/node/search/cursor.h"
#include "replayer/target/inspector_ops.h"

#include <pthread.h>

struct node_stop {
    struct stop base;
    struct cursor_stop place; // the cursor takes its process on arrival

    // These come with its description.
    struct replica *inspection;
    char *paused_event;
    json_t *async_trace; // CDP's `StackTrace`, or NULL

    text_list requests; // that the inspection process has had, so that another can take its place
    bool has_console;   // its Runtime domain is on

    json_t *pause;      // see node_pause()
    json_t *references; // an array of what each value_reference stands for, from 1; or NULL
};

// The stop conditions, as the requests that tell V8 of them.
struct v8_conditions {
    pthread_mutex_t lock;
    bool are_current;
    text_list ignoring, pausing, logging, naming;
    bool walk_hides_runtime, all_hide_runtime;
};

struct async_link;
struct console_process;

struct named_code {
    const struct code *code;
    struct names *names; // or NULL if it is too large
};

struct node_target {
    struct target base;
    struct cursor *cursor;

    struct v8_conditions v8;
    const struct breakpoint *counted; // while its hits are listed, it is the only logpoint

    struct replica *script_process; // or NULL until it is needed
    text_list contexts;
    ARRAY(int) context_ids;
    ARRAY(struct named_code) names;

    struct async_link *async_links;                    // by task
    ARRAY(struct console_process *) console_processes; // the last used comes last
    uint64_t console_processes_ever;
};

struct watch {
    struct cursor_watchpoint watchpoint;
};

static inline struct node_target *node_target(struct target *target)
{
    return (struct node_target *)target;
}

static inline struct node_stop *node_present(const struct node_target *node)
{
    return (struct node_stop *)node->base.present;
}

// The functions that take a `struct target` are operations, which `struct target_ops` and
// `struct inspector_ops` describe.

// conditions.c
bool node_configure(void *node, struct replica *replica, enum purpose purpose, struct error *error);
bool node_name_breakpoints(struct node_target *node, struct replica *replica, struct error *error);
char *node_site_request(const struct site *site, const char *condition); // which may be NULL
char *node_ignore_request(const struct ignore_list *list);
char *node_log_statement(const char *condition, const char *log_arguments);
bool node_condition_logs(const char *condition);
void node_forget_conditions(struct node_target *node);

// moves.c
struct stop *node_plan(struct target *target, const struct move *move, struct error *error);
void node_arrive(struct target *target, const struct move *move);

// watches.c. The first gives the watchpoint's expression for the compiled code, to be freed.
char *node_compile_path(struct node_target *node, const struct cursor_watchpoint *watchpoint,
                        struct error *error);
struct watch *node_open_watch(struct target *target, struct point point, struct frame_id frame,
                              const char *expression, struct error *error);
void node_close_watch(struct watch *watch);
bool node_check_last_change(struct target *target, const struct move *move, struct error *error);
bool node_plan_last_change(struct node_target *node, const struct move *move,
                           struct cursor_stop *place, struct error *error);

// names.c. These may ask the script process for a text, so they are not for a search's threads. The
// first gives NULL for a script without a source map.
struct names *node_names(struct target *target, int script);
bool node_has_maps(const struct target *target);
char *node_compile_expression(struct target *target, struct location location, const char *written,
                              bool is_mapped);
written_name_list node_used_variables(struct target *target, struct location location);
void node_forget_names(struct node_target *node);

// written_requests.c. Before a request is sent, the first puts the written names into the scope
// that it is about, and the second gives the text to send instead, to be freed; or NULL. The third
// takes V8's answer, and gives the one for the client.
bool node_rename_scope(struct node_target *node, const struct inspector_request *request,
                       struct error *error);
char *node_compile_request(struct node_target *node, const struct inspector_request *request);
char *node_suit_answer(struct node_target *node, const struct inspector_request *request,
                       char *answer);

// inspection.c
bool node_describe(struct target *target, struct stop *stop, struct error *error);
void node_free_stop(struct stop *stop);
bool node_stop_is_lost(const struct stop *stop);
char *node_paused_event(struct target *target);
char *node_ask_present(struct target *target, const struct inspector_request *request,
                       struct error *error);

// The parameters of the present's Debugger.paused, but for the trace of its tasks.
const json_t *node_pause(struct node_target *node);

// Asks the inspection process, and gives the result for the caller to release. It takes `params`.
// With `opens_console`, what the request writes to the console goes to the target's on_printed.
json_t *node_inspect(struct node_target *node, const char *method, json_t *params,
                     bool opens_console, struct error *error);

// async_traces.c: the trace of the tasks that led to a parked process, or NULL.
json_t *node_async_trace(struct node_target *node, const struct replica *replica);
void node_forget_async_traces(struct node_target *node);

// script_process.c
void node_end_script_process(struct node_target *node);
json_t *node_script_text(struct target *target, int script, struct error *error);
bool node_breakable_spots(struct target *target, struct script_range range, spot_list *spots,
                          struct error *error);
bool node_resolve_site(struct target *target, struct site *site, location_list *locations,
                       struct error *error);
bool node_check_ignore_list(struct target *target, const struct ignore_list *list,
                            struct error *error);
bool node_check_syntax(struct target *target, const char *condition, const char *log_arguments,
                       struct error *error);
const text_list *node_contexts(struct target *target, struct error *error);
char *node_ask_scripts(struct target *target, const struct inspector_request *request,
                       struct error *error);

// console.c
struct console_entry *node_console_entry(struct message response, const void *data);
const struct console_header *node_entry_header(const struct console_entry *entry);
const char *node_entry_condition(const struct console_entry *entry); // a logpoint's, or NULL
bool node_collect_hits(struct target *target, struct hit_search *search, console_entry_list *hits,
                       struct error *error);
bool node_count_passed(struct target *target, struct console_entry *const *hits, size_t count,
                       size_t *passed, struct error *error);
value_list node_entry_arguments(const struct console_entry *entry);

// console_objects.c
json_t *node_entry_objects(const struct console_entry *entry);
value_list node_open_entry(struct target *target, const struct console_entry *entry);
bool node_is_about_console_object(const struct inspector_request *request);
char *node_ask_console_process(struct node_target *node, const struct inspector_request *request,
                               struct error *error);
void node_free_console_processes(struct node_target *node);

// values.c: takes an array of V8's remote objects. The values cannot be opened.
value_list node_values_of(const json_t *objects);

// stacks.c
void node_stacks(struct target *target, stack_list *stacks);
bool node_scopes(struct target *target, struct frame_id frame, scope_list *scopes,
                 struct error *error);
bool node_trail(struct target *target, struct frame_id frame, struct call_trail *trail,
                struct error *error);
bool node_thrown(struct target *target, struct value *value, struct error *error);

// variables.c
bool node_variables(struct target *target, value_reference reference, struct variable_filter filter,
                    variable_list *variables, struct error *error);
char *node_member_expression(const char *owner, const char *name);

// evaluation.c
bool node_evaluate(struct target *target, struct evaluation evaluation, struct value *value,
                   struct error *error);
bool node_member_names(struct target *target, struct evaluation owner, text_list *names,
                       struct error *error);
