// How much memory a recording may make reprise use. A recording is untrusted, so there is always a
// limit: the one that the user gave with --memory, or else a share of the machine's.
#pragma once

#include <stdint.h>

// These are bytes. Each open recording has such an allowance to itself.
struct allowance {
    uint64_t checkpoints; // checkpoints are dropped to keep all processes within this
    uint64_t replay;      // a replay process that passes this is killed
    uint64_t together;    // if all together pass this, the largest are killed
    uint64_t unpacked;    // for one blob, and for one process's tape with its libraries
    const char *source;   // of these numbers, for a message
};

// Gives the machine's memory, or the container's limit if that is less.
uint64_t allowance_machine_memory(void);

// Takes the user's --memory. Call it before any thread has started.
void allowance_set(uint64_t bytes);

struct allowance allowance_get(void);
