// What the world told two runs differently, just before they parted.
#pragma once

#include "server/questions/strand.h"

// The events of a process after `after`, up to `up_to`.
struct spell {
    const struct strand *strand;
    uint64_t after, up_to;
};

// [{what, passing, failing}], the nearest first, and one of each kind at most.
json_t *differing_inputs(struct spell passing, struct spell failing, struct error *error);
