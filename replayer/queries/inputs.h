// Finds the inputs that two runs got differently, just before they went different ways.
#pragma once

#include "store/reader.h"

#include <jansson.h>

// The events of a process after `after`, up to and with `up_to`.
struct event_range {
    struct reader *reader;
    const struct process *process;
    uint64_t after, up_to;

    // A runtime may know more about an event. This gives a name for an input that no two runs get
    // alike, "" for what is no input, or NULL to leave it to the usual rules. It may be NULL.
    const char *(*name_input)(const struct event *event);
};

// Gives [{what, passing, failing}], with the nearest first and at most one of each kind. Inputs are
// paired from the end if both ranges end at the same location, and else from the start.
json_t *inputs_compare(struct event_range passing, struct event_range failing, bool end_together,
                       struct error *error);
