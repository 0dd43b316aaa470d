// An adapter's own parts. JSON that a function here returns as `const` lasts until the adapter has
// dealt with the present message.
#pragma once

#include "base/json_text.h"
#include "replayer/node/asking.h"
#include "server/dap/dap.h"
#include "server/jvm/jvm.h"

enum { THE_THREAD = 1 }; // of Node

// A breakpoint that is hit only at some of its turns, which count from the start of the run.
struct hit_rule {
    enum { HIT_ALWAYS, HIT_EQUAL, HIT_BELOW, HIT_ABOVE, HIT_MULTIPLE } test;
    size_t number;
};

// One of V8's breakpoints.
struct binding {
    json_t *place;
    char *id; // a number, a space and V8's id; or NULL if it only counts
};

struct breakpoint {
    int id;
    char *group;         // a request replaces all of one group
    json_t *wish, *file; // as the editor gave them; a function breakpoint has no file
    struct hit_rule rule;

    size_t codes_tried;
    ARRAY(struct binding) bindings;
    struct source_spot shown; // of its first binding
    const char *obstacle;     // why it has none, or NULL
    hit_list hits;            // that meet its rule
    point_list jvm_hits;      // in place of those
    bool counted;
};

struct data_breakpoint {
    int id;
    char *expression;
    struct cursor_watchpoint watchpoint;
    struct jvm_subject subject; // in place of that
};

struct adapter {
    struct session *session;
    uint64_t client;
    json_int_t sequence;
    bool greeted, configured;
    json_t *abilities; // the arguments of `initialize`

    const json_t *request; // that has yet to be answered, or NULL
    json_t *scratch;
    struct error error;
    char *answer;     // to the call under way
    text_list events; // of the session, for when it is at rest

    unsigned scenes;                              // as the session had when it last looked
    size_t codes_known;                           // likewise
    text_list roots;                              // where the user's checkout may be
    json_t *local_paths, *references, *announced; // by a source's key

    ARRAY(struct breakpoint) breakpoints;
    ARRAY(struct data_breakpoint) data_breakpoints;
    int breakpoints_ever;

    json_t *pause, *frames, *handles;
    const char *reason; // of a move that this editor has asked for
    int hit;            // a breakpoint that V8 knows nothing of, at which it ended
    bool moving, muted;
};

// A handler is false if it has left a sentence in the adapter's error. It may leave out answering
// if there is nothing to say.
struct command {
    const char *name;
    bool (*handle)(struct adapter *adapter, const json_t *arguments);
};

// Each ends with an empty one.
extern const struct command lifecycle_commands[], move_commands[], stack_commands[],
    variable_commands[], evaluation_commands[], source_commands[], breakpoint_commands[],
    data_breakpoint_commands[];

// adapter.c: all take the JSON that they are given.
const json_t *keep(struct adapter *adapter, json_t *json);
const char *keep_text(struct adapter *adapter, char *text);
bool respond(struct adapter *adapter, json_t *body); // always true
void emit(struct adapter *adapter, const char *event, json_t *body);
json_t *response_to(const json_t *request, json_t *body, const char *refusal);

// The result of a CDP method, or NULL with the adapter's error.
const json_t *call(struct adapter *adapter, const char *method, json_t *params);

// Between our counting and the editor's.
struct spot spot_from_editor(const struct adapter *adapter, const json_t *object);
json_t *with_spot(const struct adapter *adapter, json_t *object, struct spot spot);

// lifecycle.c
json_t *capabilities(void);

// moves.c
void announce_stop(struct adapter *adapter, json_t *pause); // takes it

// stack.c
void list_frames(struct adapter *adapter);
int paused_thread(const struct adapter *adapter);

// V8's frame that the arguments' frameId names, or else the innermost. NULL if it has returned.
const json_t *chosen_frame(struct adapter *adapter, const json_t *arguments, size_t *number);

// variables.c: a handle stands for something that can be opened, until the next move.
int scope_handle(struct adapter *adapter, const json_t *scope, size_t frame);

// Adds what an editor shows of a value to `fields`, with its text under `text_name`. The
// `expression` that gives it may be NULL.
json_t *with_value(struct adapter *adapter, json_t *fields, const char *text_name,
                   const json_t *value, const char *expression, size_t frame);

// The expression for a handle's member, or NULL.
const char *member_expression(struct adapter *adapter, const json_t *arguments, size_t *frame);

// values.c: the text for one of V8's remote objects. `plain` is as a console would print it.
char *value_text(const json_t *value, bool plain);

// output.c
void emit_output(struct adapter *adapter, const json_t *entry);
void emit_note(struct adapter *adapter, const char *text);

// sources.c
const char *source_key(struct adapter *adapter, struct source source);
const json_t *source_content(struct adapter *adapter, struct source source); // a string, or NULL
json_t *describe_source(struct adapter *adapter, struct source source);
json_t *with_place(struct adapter *adapter, json_t *object, struct source_spot place);
json_int_t source_reference(struct adapter *adapter, struct source source);
void announce_sources(struct adapter *adapter);

// checkout.c: finds the recorded files on this machine.
void add_root(struct adapter *adapter, const char *folder);
const char *local_path(struct adapter *adapter, struct source source); // or NULL

enum likeness { UNRELATED, EDITED, THE_SAME };

// Of a source and a file that the editor names.
enum likeness compare_source(struct adapter *adapter, struct source source, const json_t *file);

// binding.c
struct asker asker_of(struct adapter *adapter);

// Of a breakpoint's condition or log message, or NULL.
const char *syntax_error_in(struct adapter *adapter, const json_t *wish);

bool bind_breakpoint(struct adapter *adapter,
                     struct breakpoint *breakpoint); // true if it got bindings
void unbind_breakpoint(struct adapter *adapter, struct breakpoint *breakpoint);

// breakpoints.c
bool bind_breakpoints(struct adapter *adapter); // in new scripts; true if any got bindings
void unbind_breakpoints(struct adapter *adapter);
void free_breakpoints(struct adapter *adapter);

// functions.c: the spots just inside the functions of that name.
spot_list find_functions(const char *text, const char *name);

// hits.c
bool parse_hit_rule(const char *text, struct hit_rule *rule);

// Moves the present back to the first counted hit that a move from `from` has passed, if any.
void stop_at_counted_hits(struct adapter *adapter, struct position from);

// A JVM is told of them before its move. The second names the breakpoint that it has ended at.
void heed_counted_hits(struct adapter *adapter);
void notice_counted_hit(struct adapter *adapter);

// data_breakpoints.c
void free_data_breakpoints(struct adapter *adapter);
void withdraw_data_breakpoints(struct adapter *adapter); // and tells the editor
