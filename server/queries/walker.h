// Goes through the blocks of the user's own code in one strand, a stride at a time.
#pragma once

#include "server/queries/tracker.h"

// Where a comparison begins. Files are known by their last name, since folders differ between runs.
struct trailhead {
    const char *file;            // or NULL for the first stride of all
    struct function_id function; // if `call` is not 0
    uint64_t call;               // of that function, from 1; or 0 for the file's first stride
};

struct walker {
    struct tracker tracker;
    ARRAY(struct stride) strides;
    size_t next;
    struct stride stride; // the present one; its function is 0 past the end
    uint64_t tasks;       // that have begun so far
    bool failed;
    struct error *error;
};

// False if it failed, or never comes there. Either way it is to be closed.
bool walker_open(struct walker *walker, struct strand *strand, struct trailhead trailhead,
                 struct error *error);
void walker_close(struct walker *walker);

bool walker_step(struct walker *walker); // false past the end

// That of the present stride, or NULL. It lasts until the next step.
const struct function *walker_function(const struct walker *walker);
bool walker_begins_call(const struct walker *walker, struct trailhead trailhead);

// The same block of the same function, in any run.
struct footprint {
    uint64_t file;
    struct function_id function;
    uint32_t slot;
};

struct footprint walker_footprint(const struct walker *walker);
bool same_footprint(struct footprint a, struct footprint b);
