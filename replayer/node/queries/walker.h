// Goes through the blocks of the user's own code in one thread, in the order in which they ran.
#pragma once

#include "replayer/node/queries/function_keys.h"

// Where a walk begins. A file is known by its last name, since folders differ between runs.
struct walk_start {
    const char *file;     // or NULL for the first block of all
    uint64_t function;    // its key, if `call` is not 0
    uint64_t call;        // of that function, from 1; or 0 for the file's first block
    uint64_t after_event; // the blocks up to here are passed over
};

struct walker {
    struct tracer tracer;
    struct function_keys known;
    key_list keys;                   // of the tracer's functions
    ARRAY(struct path_block) blocks; // that the replay has reported and the walker has not passed
    size_t next;
    struct path_block block; // the present one; its function is 0 past the end
    uint64_t tasks;          // how many have begun so far
    bool has_failed;
    struct error *error;
};

// Gives false if it has failed, or if the thread never comes to that start. It is to be closed
// either way.
bool walker_open(struct walker *walker, struct js_thread *thread, struct walk_start start,
                 struct error *error);
void walker_close(struct walker *walker);

// Says whether a walk goes through the script of that URL.
bool walker_follows(const char *url);

// Goes to the next block, and gives false past the end.
bool walker_step(struct walker *walker);

// Gives a block that many steps ahead, at most WALKER_SIGHT. Its function is 0 past the end.
enum { WALKER_SIGHT = 1 << 19 };
struct path_block walker_peek(struct walker *walker, size_t steps);

// Gives the function of the present block, or NULL. It lasts until the next step.
const struct traced_function *walker_function(const struct walker *walker);

// Says whether the present block is in the file of that last name.
bool walker_is_in_file(const struct walker *walker, const char *file);

// Says whether the present block begins a call of the start's function.
bool walker_begins_call(const struct walker *walker, struct walk_start start);

// Names a block of a function in the same way in any run.
struct block_id {
    uint64_t function; // its key
    uint64_t slot;     // it leaves no padding, so that an id can be a key
};

struct block_id walker_id_of(const struct walker *walker, struct path_block block);
struct block_id walker_block_id(const struct walker *walker); // of the present block
bool block_id_equals(struct block_id a, struct block_id b);

// Finds about the fewest steps after which two walkers that have parted are at the same block
// again, and gives false if they do not meet soon.
bool walker_find_meeting(struct walker *const walkers[2], size_t steps[2]);
