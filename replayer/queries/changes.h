// A *change* is a statement of the user's that has left another value in a variable, a field or an
// element, itself or through a library.
#pragma once

#include "base/memory.h"
#include "replayer/target/values.h"

enum { MOST_CHANGES = 100000 };

struct change {
    struct point point; // before the write
    uint64_t attempt;   // at a test, that the running task is known to work for; or 0
    char *url;
    int line;
    char *text;    // a preview of the new value
    bool is_guess; // the place is only near the write, or the value may have been moved there
};

struct change_list {
    ARRAY(struct change) list; // the earliest first
    uint64_t dropped;          // before those
};

struct change_options {
    const char *expression; // as it was written
    struct frame_id frame;
    struct change_list *changes; // up to the present
};

// Takes the change's texts. The list keeps at least the latest MOST_CHANGES.
void change_list_add(struct change_list *changes, struct change change);

// Drops all but the latest MOST_CHANGES.
void change_list_trim(struct change_list *changes);
void change_list_free(struct change_list *changes);
