// The parts of an adapter. This header is for the files of this folder.
//
// A function that is given a `json_t *` that is not const takes it over.
#pragma once

#include "base/json_read.h"
#include "base/json_text.h"
#include "base/text.h"
#include "server/dap/dap.h"
#include "server/debugger/breakpoints.h"

// A breakpoint on a line or a function, as the editor has asked for it. It is *bound* once a script
// has been found to hold it, and only then does the debugger know of it.
struct dap_breakpoint {
    int id;
    char *group;     // a request replaces all the breakpoints of one group
    json_t *options; // the editor's `SourceBreakpoint` or `FunctionBreakpoint`
    json_t *file;    // the editor's `Source`, or NULL for a function breakpoint
    struct hit_rule rule;

    size_t codes_tried;
    uint32_t bound;           // the debugger's id for it, or 0
    struct source_spot shown; // where it was first bound
    const char *obstacle;     // why it is not bound, or NULL if its script may still come
};

struct dap_data_breakpoint {
    int id;
    uint32_t watchpoint;
};

// What one of the editor's `variablesReference` numbers stands for, until the next stop.
struct dap_handle {
    enum { HANDLE_OBJECT, HANDLE_ARRAY, HANDLE_SCOPE, HANDLE_GETTER } kind;
    value_reference reference;
    struct frame_id frame; // that it was found in
    char *expression;      // that gives it in that frame, or NULL
};

// What the adapter remembers of a source. It outlasts a change of target.
struct dap_source {
    char *key;
    int reference;            // by which the editor asks for its text, or 0 until it needs one
    char *local_path;         // of a file here with the same text, or NULL
    uint64_t path_generation; // of the checkout, when `local_path` was looked for
    UT_hash_handle hh;
};

struct adapter {
    struct debugger *debugger;
    const struct jobs *jobs;
    struct listener *listener;
    uint64_t client;
    json_int_t sequence;
    bool is_greeted, is_configured;
    bool hides_libraries; // justMyCode
    json_t *abilities;    // the arguments of `initialize`

    struct dap_source *sources;
    int references_ever;
    json_t *listed; // the loaded sources' keys, by path or URL; NULL until the editor asks for them
    size_t codes_listed;
    text_list roots;              // folders in which the user's checkout may be
    uint64_t checkout_generation; // goes up when local files must be looked at again

    ARRAY(struct dap_breakpoint) breakpoints;
    ARRAY(struct dap_data_breakpoint) data_breakpoints;
    int breakpoints_ever;

    stack_list stacks; // see dap_stacks()
    ARRAY(struct dap_handle) handles;

    // The keys of the console's entries that can be opened, and how many have been dropped before.
    ARRAY(uint64_t) entries;
    size_t entries_dropped;

    int thread; // at the last stop that the editor was told of

    const char *reason; // for the stop that ends this editor's own move; or NULL
    bool has_new_stop;  // that the editor has not been told of
    bool is_muted;      // output is held back until the next stop, since the editor has it already
};

struct dap_request {
    const json_t *message, *arguments;
    bool is_answered;
    struct error error;
};

// A handler that fails leaves the reason in the request's error. One that succeeds need not answer,
// and an empty response is then sent for it.
struct dap_command {
    const char *name;
    bool (*handle)(struct adapter *adapter, struct dap_request *request);
};

// Each table ends with an empty row.
extern const struct dap_command dap_lifecycle_commands[], dap_move_commands[], dap_stack_commands[],
    dap_variable_commands[], dap_evaluation_commands[], dap_source_commands[],
    dap_breakpoint_commands[], dap_data_breakpoint_commands[];

static inline const struct scripts *dap_scripts(const struct adapter *adapter)
{
    return &debugger_target(adapter->debugger)->scripts;
}

static inline void dap_append(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

// adapter.c
void dap_send(struct adapter *adapter, json_t *message); // and releases it
json_t *dap_response(const json_t *message, json_t *body, const char *refusal);
bool dap_respond(struct adapter *adapter, struct dap_request *request, json_t *body); // always true
void dap_send_event(struct adapter *adapter, const char *event, json_t *body);

// These convert to and from the editor's way of counting lines and columns.
struct spot dap_read_spot(const struct adapter *adapter, const json_t *object);
json_t *dap_with_spot(const struct adapter *adapter, json_t *object, struct spot spot);

// lifecycle.c
json_t *dap_capabilities(void);

// moves.c
void dap_announce_stop(struct adapter *adapter);

// stack.c: the stacks of the present, which last until the next stop; or NULL.
const stack_list *dap_stacks(struct adapter *adapter, struct error *error);

// Finds the running call that a request's `frameId` names, or else the innermost.
bool dap_chosen_frame(struct adapter *adapter, struct dap_request *request, struct frame_id *frame);

// variables.c
int dap_add_handle(struct adapter *adapter, struct dap_handle handle); // takes its expression
const struct dap_handle *dap_find_handle(const struct adapter *adapter, const json_t *arguments);
void dap_free_handles(struct adapter *adapter);

// Adds what an editor shows of a value to `fields`, with its text as the member `text_name`.
// `expression` may be NULL.
json_t *dap_with_value(struct adapter *adapter, json_t *fields, const char *text_name,
                       const struct value *value, const char *expression, struct frame_id frame);

// The expression for one of a handle's variables, to be freed; or NULL.
char *dap_member_expression(const struct adapter *adapter, const struct dap_handle *owner,
                            const char *name);

// output.c. An entry's `variablesReference` is at least this, and outlasts a move.
enum { DAP_FIRST_ENTRY_REFERENCE = 1 << 29 };
bool dap_list_entry(struct adapter *adapter, struct dap_request *request);
void dap_drop_entries(struct adapter *adapter);

// All but the first of these are `struct client_ops`.
void dap_send_note(struct adapter *adapter, const char *text);
void dap_on_console_entry(void *context, const struct console_entry *entry);
void dap_on_console_cleared(void *context, bool only_shrinks);
void dap_on_console_note(void *context, const char *method, const char *text);
void dap_on_printed(void *context, const char *method, const value_list *values);

// sources.c
struct dap_source *dap_source(struct adapter *adapter, struct source source);
// The loaded source that stands for the same file, or NULL.
const struct dap_source *dap_listed_source(struct adapter *adapter, struct source source);
json_t *dap_source_text(struct adapter *adapter, struct source source); // a string, or NULL
json_t *dap_with_source_spot(struct adapter *adapter, json_t *object, struct source_spot place);
json_t *dap_with_location(struct adapter *adapter, json_t *object, struct location location);
void dap_announce_sources(struct adapter *adapter);
void dap_free_sources(struct adapter *adapter);

// checkout.c
void dap_add_root(struct adapter *adapter, const char *folder);
const char *dap_local_path(struct adapter *adapter, struct source source); // or NULL

enum dap_likeness { FILE_UNRELATED, FILE_EDITED, FILE_THE_SAME };

// `file` is the editor's `Source`.
enum dap_likeness dap_compare_source(struct adapter *adapter, struct source source,
                                     const json_t *file);

// breakpoint_texts.c
bool dap_parse_hit_rule(const char *text, struct hit_rule *rule);

// The `log_arguments` for the `logMessage` among a breakpoint's options, to be freed; or NULL.
char *dap_log_arguments(const json_t *options);

// binding.c: the first looks only at the scripts that are new to the breakpoint.
void dap_bind(struct adapter *adapter, struct dap_breakpoint *breakpoint);
void dap_unbind(struct adapter *adapter, struct dap_breakpoint *breakpoint);

// functions.c: the spots just inside the functions of that name.
spot_list dap_find_functions(const char *text, const char *name);

// breakpoints.c: the first two tell the editor of what they change.
void dap_bind_breakpoints(struct adapter *adapter);
void dap_unbind_breakpoints(struct adapter *adapter);
void dap_free_breakpoints(struct adapter *adapter);

// data_breakpoints.c: tells the editor that all of them are gone.
void dap_withdraw_data_breakpoints(struct adapter *adapter);
