// The hooks through which --chaos disturbs a recording. The tape shows only their effects, so a
// replay knows nothing of them.
#pragma once

#include "recorder/syscalls/calls.h"

// The first three are called without the baton.
struct chaos {
    void (*before_call)(struct call *call); // may ask for less than the program did
    void (*after_call)(const struct call *call);
    void (*before_job)(void);
    uint64_t (*draw_below)(uint64_t bound); // a random number, from the seed
};

extern const struct chaos *chaos; // or NULL
