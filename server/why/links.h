// Lists the earlier operations that one operation depends on, and how.
#pragma once

#include "server/why/graph.h"

enum link_kind {
    LINK_SAME,     // the value is that one's, unchanged
    LINK_INPUT,    // the value was computed from it
    LINK_ORIGIN,   // it made the object that held the value, or changed that object as a whole
    LINK_CONTENT,  // it put a member into an object that the value was computed from
    LINK_HOLDER,   // it chose the object
    LINK_KEY,      // it chose the member
    LINK_CALLEE,   // it chose the function
    LINK_CONTROL,  // it is the branch or the catch that let the operation run
    LINK_CALLER,   // it is the call that the operation ran in
    LINK_HANDOVER, // it is the call that gave a library the callback which the operation ran in
    LINK_SKIPPED,  // it is a branch that skipped a write of the value

    // These are only likely to matter.
    LINK_UNTAKEN, // it is a branch that skipped code which had the object in reach
    LINK_IDLE,    // it is a call that was meant to change the object, and did not change the value
    LINK_PENDING, // it is the last thing done by a call that had not finished
    LINK_NEARBY,  // it ran in the same test
    LINK_KINDS,
};

struct link {
    enum link_kind kind;
    uint32_t to;
    uint32_t via;  // a call or a copy that the value passed through on its way; or 0
    uint32_t site; // that a LINK_SKIPPED or a LINK_UNTAKEN has skipped
};

typedef ARRAY(struct link) link_list;

void links_add_all(const struct graph *graph, uint32_t operation, link_list *links);

// Adds what had been put into the operation's value before `time`, if that is an object.
void links_add_contents(const struct graph *graph, uint32_t operation, uint32_t time,
                        link_list *links);

// Gives the operation from which this one has its value unchanged, or 0.
uint32_t links_same(const struct graph *graph, uint32_t operation);

// Follows links_same() to its end.
uint32_t links_first_source(const struct graph *graph, uint32_t operation);

// If a write stores what it has computed from a read of the same member, this gives that read.
uint32_t links_updated_read(const struct graph *graph, uint32_t write);

// Goes on from there to what made the object that the value came in, and so on.
uint32_t links_origin(const struct graph *graph, uint32_t operation);

static inline bool link_is_guess(enum link_kind kind)
{
    return kind >= LINK_UNTAKEN;
}
