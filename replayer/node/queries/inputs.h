// Finds the inputs that two runs got differently, just before they went different ways.
#pragma once

#include "replayer/node/queries/thread.h"

// The events of a thread's process after `after`, up to and with `up_to`.
struct event_range {
    const struct js_thread *thread;
    uint64_t after, up_to;
};

// Gives [{what, passing, failing}], with the nearest first and at most one of each kind. Inputs are
// paired from the end if both ranges end at the same location, and else from the start.
json_t *inputs_compare(struct event_range passing, struct event_range failing, bool end_together,
                       struct error *error);
