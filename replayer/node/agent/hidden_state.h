// Finds what an object holds apart from its public properties: in private fields, under symbols, or
// behind the getters of its class, as a Response does.
#pragma once

#include "recorder/node/agent/v8.h"

enum { MOST_HIDDEN_MEMBERS = 256 };

enum getter_use {
    GETTERS_IGNORED,
    GETTERS_NOTED,  // in `needs_getters`
    GETTERS_CALLED, // so the process must be thrown away afterwards
};

struct hidden_state {
    struct hidden_member {
        v8_handle key, value;
    } members[MOST_HIDDEN_MEMBERS];
    size_t count;       // which may be more than are kept
    bool are_entries;   // of a collection, and not properties
    bool is_nodes;      // the class is known to be one of Node's own
    bool needs_getters; // they would tell more
};

// Call this while JavaScript is forbidden. `has_properties` says that the object has public ones.
void hidden_state_read(struct hidden_state *state, v8_handle object, bool has_properties,
                       enum getter_use getters);
