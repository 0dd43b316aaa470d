// Looks into objects while none of the program's code may run: no getter, no trap, no toString.
#pragma once

#include "recorder/node/agent/heap.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/exception_guard.h"

struct no_javascript {
    struct exception_guard guard;
    void *forbidding[DISALLOW_SCOPE_WORDS];
};

void no_javascript_begin(struct no_javascript *scope);
void no_javascript_end(struct no_javascript *scope);

// Until the end of the block, whatever would run JavaScript fails instead, and exceptions are
// dropped. The functions below must be called in such a block.
#define FORBID_JAVASCRIPT                                                                          \
    __attribute__((cleanup(no_javascript_end))) struct no_javascript no_javascript_;               \
    no_javascript_begin(&no_javascript_)

// All three are NULL if the property is missing or cannot be read.
struct property {
    v8_handle value, getter, setter;
};

struct property own_property(v8_handle object, v8_handle key);
// Returns an array of the enumerable keys, or NULL.
v8_handle own_keys(v8_handle object);
v8_handle item_at(v8_handle array, uint32_t index); // It may return NULL.

v8_handle name_of_function(v8_handle function);

// Writes the name of the class that has `closure` as its method `name`, or else "".
void find_class(v8_handle receiver, v8_handle closure, const char *name, char *text, int room);
