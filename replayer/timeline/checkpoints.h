// Parked replay processes, which are only ever copied. They lie densely around the place that was
// last asked for, and thin out with distance.
#pragma once

#include "replayer/replica.h"

struct checkpoint {
    struct replica *replica;
    uint64_t reach; // the first block that it has wholly before it
};

struct checkpoints {
    ARRAY(struct checkpoint) list; // by reach
    uint64_t margin;               // how late a process may park
    uint64_t last_block;
};

// Runs `first` through the whole recording, leaving checkpoints, and frees it.
bool checkpoints_lay(struct checkpoints *checkpoints, struct replica *first,
                     struct observer observer, struct error *error);
void checkpoints_free(struct checkpoints *checkpoints);

// The last one that has `block` wholly before it, for a block from 1.
struct checkpoint checkpoints_before(const struct checkpoints *checkpoints, uint64_t block);

// A new process, parked at the start of `block`. It leaves checkpoints on its way, and one there.
struct replica *checkpoints_reach(struct checkpoints *checkpoints, uint64_t block,
                                  struct error *error);

// For an outcome that was not the expected one. Always false.
bool fail_unexpected(enum outcome outcome, struct error *error);
