// A function's *key* names it in any run, even if other lines of its file have been edited. It goes
// by the text of the line on which the function starts, and not by its offset.
#pragma once

#include "base/hash_map.h"
#include "replayer/node/queries/tracer.h"

typedef ARRAY(uint64_t) key_list;

// It starts zeroed.
struct function_keys {
    ARRAY(key_list) lines; // of each source
    struct hash_map by_source;
};

// The tracer has just met the function, and its replay waits there.
uint64_t function_keys_find(struct function_keys *keys, const struct tracer *tracer,
                            const struct traced_function *function);
void function_keys_free(struct function_keys *keys);
