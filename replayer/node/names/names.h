// Translates between the names in a script's originals and the variables of its compiled code. It
// needs only their texts and the source map. One thread at a time may use it.
//
// Every spot here is in the compiled code, and says where the names are seen from.
#pragma once

#include "base/error.h"
#include "replayer/target/scripts.h"

// A larger script or original keeps its compiled names.
enum { LARGEST_NAMED_TEXT = 32 << 20 };

struct names;

// `text` is a string, whose first character is at `start`. The code must outlive the result.
struct names *names_open(struct code *code, json_t *text, struct spot start);
void names_close(struct names *names); // NULL is fine

// Rewrites an expression, or any statements, for the compiled code. A name that has no value there
// becomes code that throws a ReferenceError. The result is to be freed. `names` may be NULL.
// With `is_mapped`, each name for which names_is_renamed() holds is taken for a compiled one.
char *names_compile(struct names *names, struct spot spot, const char *written, bool is_mapped);

// Whether the compiled code has such a variable there, which was written with another name.
bool names_is_renamed(struct names *names, struct spot spot, const char *variable);

// The same for an expression that must stay a plain path to what it names. It fails with
// ERROR_INVALID where that would throw.
char *names_compile_path(struct names *names, struct spot spot, const char *written,
                         struct error *error);

// What the user calls a compiled variable, or one of its properties.
struct written_name {
    char *name, *variable;
    char *member; // or NULL for the variable itself
};

typedef ARRAY(struct written_name) written_name_list;

// A compiler's own variable has no name, and one that holds a module may have many. `scope_end` is
// where the variable's scope ends, or else `spot` for the innermost of that name. `names` may be
// NULL.
written_name_list names_of_variable(struct names *names, struct spot spot, struct spot scope_end,
                                    const char *variable);

// What the function at a spot uses besides its own variables and the globals, in the order of its
// text. `names` may be NULL.
enum { MOST_USED_NAMES = 100 };
written_name_list names_used_at(struct names *names, struct spot spot);

void written_name_list_free(written_name_list *list);
