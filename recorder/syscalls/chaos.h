// Where a recording under --chaos gets in the program's way. The tape shows only the effects, so a
// replay knows nothing of it.
#pragma once

#include "recorder/syscalls/calls.h"

// The thread does not hold the baton in the first three.
struct chaos {
    void (*before_call)(struct call *call); // may ask for less than the program did
    void (*after_call)(const struct call *call);
    void (*before_job)(void);
    uint64_t (*draw_below)(uint64_t bound); // by the seed
};

extern const struct chaos *chaos; // or NULL
