// Threads, frames and values at a stop, in terms that fit any runtime. Whoever asks for one owns
// it, and frees it with the function here.
#pragma once

#include "replayer/target/stop.h"

// Stands for an object or a scope that can be opened, until the next move. 0 stands for none.
typedef uint64_t value_reference;

struct value {
    enum {
        VALUE_UNDEFINED,
        VALUE_NULL,
        VALUE_BOOLEAN,
        VALUE_NUMBER,
        VALUE_STRING,
        VALUE_OBJECT,
        VALUE_UNEVALUATED, // a getter's; its one variable has the value
    } kind;
    char *type;  // the name of its class or kind, or NULL
    char *text;  // on one line, as a list of variables shows it
    char *plain; // in full, as a console prints it: a string has no quotes
    value_reference reference;
    int64_t length; // of an array that can be read in pages, or else 0
};

typedef ARRAY(struct value) value_list;

struct variable {
    char *name;
    struct value value;
    bool has_no_expression; // its name cannot be written in one, as that of a symbol
};

typedef ARRAY(struct variable) variable_list;

// Which of an object's variables are wanted. A zeroed one wants all.
struct variable_filter {
    bool skips_elements, skips_named;
    int64_t first, count; // of the elements; a count of 0 wants as many as the runtime gives
};

struct scope {
    enum { SCOPE_LOCAL, SCOPE_OUTER, SCOPE_GLOBAL } kind;
    char *title;
    value_reference reference;
};

typedef ARRAY(struct scope) scope_list;

struct frame {
    enum {
        FRAME_LIVE,
        FRAME_TASK,     // only a heading: the frames after it scheduled those before it
        FRAME_RETURNED, // one of those, which can no longer be looked into
    } kind;
    char *name; // "" if the function has none
    struct location location;
    struct frame_id id; // of a live one
};

struct stack {
    int thread; // from 1
    char *thread_name;
    ARRAY(struct frame) frames; // the innermost comes first
};

typedef ARRAY(struct stack) stack_list;

struct evaluation {
    const char *expression;
    struct frame_id frame;
    bool is_global; // no frame's variables are in scope, if the runtime has a global scope
    bool forbids_effects;
    bool is_typed_by_user; // so it may use the console's helpers, and write to the console
};

void value_free(struct value *value);
void value_list_free(value_list *values);
void variable_list_free(variable_list *variables);
void scope_list_free(scope_list *scopes);
void stack_list_free(stack_list *stacks);

// Whether it can follow a dot in an expression.
bool value_name_is_identifier(const char *name);
