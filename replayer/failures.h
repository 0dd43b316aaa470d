// Finds why a run failed, by replaying its processes side by side.
#pragma once

#include "store/reader.h"

// The list is in the order of the run, but for hangs, which come first. It leaves out what follows
// from another failure, such as the status of the `npm` above a failed test, and what a test or a
// process that passed provoked.
bool failures_find(struct reader *reader, uint64_t memory, failure_list *failures,
                   struct error *error);
