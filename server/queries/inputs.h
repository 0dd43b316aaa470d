// What the world told two runs differently, just before they parted.
#pragma once

#include "server/queries/target.h"

// The events of a process after `after`, up to `up_to`.
struct spell {
    const struct strand *strand;
    uint64_t after, up_to;
};

// [{what, passing, failing}], the nearest first, and one of each kind at most. They are paired
// from the end if both spells end at the same place in the code, and else from the start.
json_t *differing_inputs(struct spell passing, struct spell failing, bool end_together,
                         struct error *error);
