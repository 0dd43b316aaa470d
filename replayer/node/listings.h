// What a replay of Node is asked, and says, when it lists changes or throws.
#pragma once

#include "replayer/node/protocol.h"

// REQUEST_LIST_CHANGES has this. Without a local, the value is the one that is being tracked.
struct change_listing {
    uint64_t until;       // it parks at the start of this block, or else at the anchor
    struct moment anchor; // it counts only if the request is sent at the start of its block
    struct local local;   // of the call that is on top when the first such request comes
};

// RESPONSE_LISTED_CHANGE starts with this, and the value's preview follows.
struct listed_change {
    enum {
        CHANGED_AFTER_HIT,  // by what that position begins
        CHANGED_BEFORE_HIT, // by a statement that began before the listing did
        CHANGED_IN_BLOCK,   // of the hit, by a library; the rest of the hit is empty
    } how;
    struct caller location; // for the first
    struct event_offset event_offset;
    struct position hit;
};

// RESPONSE_THROW starts with this, and the message follows. Throws are numbered from 1.
struct listed_throw {
    enum {
        THROWN_AT_HIT,
        THROWN_BY_AWAIT, // whose task has just begun
        THROWN_IN_BLOCK, // V8 tells no debugger of a stack overflow
    } how;
    uint32_t depth;         // of the user's innermost frame
    struct caller location; // in that
    struct event_offset event_offset;
    struct position hit; // it has at least its block
    struct task task;
};
