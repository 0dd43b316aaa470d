// Chooses the few visits of a slice that become steps, and puts them in order: first the way from
// the subject to the likeliest cause, and then the other suspects.
#pragma once

#include "server/why/suspects.h"

struct pick {
    uint32_t visit;
    size_t number;   // of its step in the chain, which steps_add() sets
    size_t explains; // the index of the nearest pick on its way to the subject
    bool is_aside;   // it is not on the way to the cause
    bool is_guess;   // so is a link on the way to that pick
};

// The first is the subject's.
typedef ARRAY(struct pick) pick_list;

// `cause` is a visit, or 0.
struct choice {
    uint32_t cause;
    size_t most;
};

pick_list choice_make(struct inquiry *inquiry, const suspect_list *suspects, struct choice choice);

// Gives the visit nearest to the subject that leads to this one without leaving its line.
uint32_t choice_first_on_line(struct inquiry *inquiry, uint32_t visit);
