// Reads a variable, a property, an element or an entry without calling V8, and says which words of
// memory must change before it can be anything else.
#pragma once

#include "recorder/node/agent/heap.h"

enum target_kind {
    WATCH_FIELD,      // at the offset `number`: a context's slot, a cell or an array's length
    WATCH_PROPERTY,   // by its key
    WATCH_ELEMENT,    // at the index `number`
    WATCH_BYTES,      // of a typed array; `number` is their offset * MAX_ELEMENT_SIZE + size - 1
    WATCH_MAP_ENTRY,  // by its key
    WATCH_SET_MEMBER, // likewise
    WATCH_SIZE,       // of a Map or a Set
};

enum { MAX_ELEMENT_SIZE = 8, MAX_SENTINELS = 12 };

struct value {
    enum { VALUE_UNBORN, VALUE_ABSENT, VALUE_COMPUTED, VALUE_BITS, VALUE_OBJECT } kind;
    uint64_t content; // a number's bits, or else the object
};

struct lookup {
    enum target_kind kind;
    uint64_t number;
    v8_handle holder;
    struct value key;

    struct sentinel {
        const uint64_t *address;
        uint64_t content;
    } sentinels[MAX_SENTINELS];
    int sentinel_count;

    // How far a Map's entries have been searched. `table` is reset to 0 after a garbage collection.
    v8_object table;
    uint32_t searched;
};

struct value look_up(struct lookup *lookup);

// Finds up to `most` symbols that are keys of the object, private names too, and gives how many.
size_t own_symbols(v8_object object, v8_object *symbols, size_t most);

struct value value_of(v8_object object);
v8_handle handle_of(struct value value); // It calls V8, and gives NULL if there is no value.

// Says whether a program can have that value. V8 also has markers of its own.
bool is_programs_value(v8_object object);

bool are_same(struct value a, struct value b);

// A value that survives garbage collections. It starts zeroed, which is VALUE_UNBORN.
struct kept_value {
    struct value value;
    v8_handle global;
};

// Keeps `value`, and returns whether it differs from the one before.
bool keep_value(struct kept_value *kept, struct value value);
