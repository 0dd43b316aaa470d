// A *link* says where the compiled code keeps a variable that an original declares: in a variable
// of its own, such as `total2`, or in a property of one, such as `_cart.add`. Links are found by
// comparing the two outlines at the spots that the source map pairs, and know of no compiler.
#pragma once

#include "replayer/node/names/outline.h"

struct link {
    int declaration; // in the original
    int variable;    // in the compiled code; or 0 if that does not declare it, as with `exports`
    struct word root, member; // the variable's name, and the property's or else an empty word

    // Of a declaration's links, only those with the best evidence hold.
    enum evidence {
        BY_IMPORT_STATEMENT, // the code never uses it, so the module may lack it
        BY_SIMILAR_USE,
        BY_MEMBER_USE,
        BY_DECLARATION,
        BY_SIMILAR_DECLARATION,
        BY_SAME_NAME,
    } evidence;

    const struct link *next_of_declaration, *next_of_variable;
};

struct links {
    const struct outline *compiled;
    const segment_list *segments;
    int source; // as the segments count
    struct outline original;

    ARRAY(struct link *) all;
    const struct link **by_declaration;

    // By declaration. Functions may reach an export only as `exports.add`, so V8 drops its
    // variable.
    const struct link **stand_ins;
    bool *is_captured; // by variable: some inner function uses it

    struct hash_map by_variable; // the index in `all` of its latest link
    struct hash_map functions;   // from the scope of a compiled function to its original's
    bool is_precise;             // the map accounts for most variables
    bool is_minified;            // so a variable has a written name only by chance
};

// The caller has filled in the first four fields, and zeroed the rest.
void links_find(struct links *links);
void links_free(struct links *links);

// The first of a compiled variable's links, or NULL. Some may no longer hold.
const struct link *links_of_variable(const struct links *links, int variable);
bool link_holds(const struct links *links, const struct link *link);

// Whether a compiled variable stands for a declaration of this original.
bool links_claim(const struct links *links, int variable);

// Whether it is declared by another original of the same bundle.
bool links_is_foreign(const struct links *links, int variable);
