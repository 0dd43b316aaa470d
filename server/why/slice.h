// A *slice* is all that a subject depends on, as a tree of the nearest ways there.
//
// Each link has a length, which says how unlikely it is that a fault came along it. A value that is
// only passed on goes next to no distance, and a condition that merely let code run is further off
// than an operand. So is a value that the assertion has found to be right.
#pragma once

#include "server/why/subject.h"

struct visit {
    uint32_t operation;
    uint32_t parent; // the visit that it explains; the first visit is the subject's, and has none
    uint32_t site;   // that the link has skipped, or 0
    enum link_kind link;
    float distance;
    bool is_via;   // the parent's value only passed through this operation
    bool is_guess; // so is a link on the way here
    bool is_loose; // the way here has gone through what a library keeps for itself
    bool is_data;  // no link on the way here is a branch or a call
};

// The nearest visits come first.
typedef ARRAY(struct visit) slice;

// The value that is sought among the contents of objects. Either may be NULL.
struct slice_focus {
    const char *member, *value;
};

slice slice_make(const struct graph *graph, const struct subject *subject,
                 struct slice_focus focus);
