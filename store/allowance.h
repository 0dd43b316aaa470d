// How much memory a recording may make reprise use. A recording is untrusted, so there is always a
// limit: the one that the user gave with --memory, or else a share of the machine's.
#pragma once

#include <stdint.h>

// All in bytes.
struct allowance {
    uint64_t checkpoints; // what all processes are kept within, by keeping fewer checkpoints
    uint64_t replay;      // past which one replay process is ended
    uint64_t together;    // past which the largest of them are
    uint64_t unpacked;    // for one blob, and for one process's tape with its libraries
    const char *source;   // of these numbers, for a message
};

// The machine's, or the container's if that is less.
uint64_t machine_memory(void);

// Before any thread has started.
void allowance_set(uint64_t bytes);

struct allowance allowance_get(void);
