// Finds where the value of a member came from, also through copies of its holder.
#pragma once

#include "server/why/graph.h"

struct member_source {
    uint32_t write; // that stored this very value; or 0
    uint32_t whole; // the last operation that made or changed the holder as a whole, unless `write`
                    // came after it. A `write` from before it may be to another object.
    bool is_lost;   // the last write that was traced stored something else
};

struct member_source members_find_source(const struct graph *graph, uint32_t read);
