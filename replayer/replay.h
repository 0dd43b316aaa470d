// Runs recorded processes again, from start to end.
#pragma once

#include "replayer/process/replica.h"

// Each gives OUTCOME_ENDED if the replay was exact as far as the tape goes.

// Writes what the processes write to the recorded command's outputs to our own, in the recorded
// order. `only` picks one process, and 0 picks all.
enum outcome replay_with_output(struct reader *reader, int only, struct error *error);

// Replays one process with all that a debugger adds. `*ticks` gets the length of its run, on its
// runtime's clock.
enum outcome replay_as_debugged(struct reader *reader, const struct process *process,
                                uint64_t *ticks, struct error *error);

// Lets the bytes that the process writes differ from the tape's. The observer gets its output, its
// marks, RESPONSE_EVENT after each event, and all that agent/amending.h tells.
enum outcome replay_amending(struct reader *reader, const struct process *process,
                             struct amendment amendment, struct observer observer,
                             struct error *error);

// The observer gets the process's output, and the log calls of all its threads. The replay is cut
// short while `interrupt` is readable.
enum outcome replay_listing_logs(struct reader *reader, const struct process *process,
                                 struct amendment amendment, struct observer observer,
                                 int interrupt, struct error *error);

// The observer gets each RESPONSE_NETWORK and RESPONSE_TLS_KEY. `interrupt` is as above.
enum outcome replay_listing_exchanges(struct reader *reader, const struct process *process,
                                      struct observer observer, int interrupt, struct error *error);
