// A tracker follows lines of output to where they were logged. It keeps what it has read from the
// tapes and learnt from replays, for the next line.
//
// What its functions give lasts until tracker_tidy(), or until the same is asked for again.
#pragma once

#include "replayer/output/dyes.h"
#include "replayer/output/log_calls.h"
#include "replayer/run/tests.h"

struct tracker;

// The reader must outlive the tracker. Replays are cut short while `interrupt` is readable.
struct tracker *tracker_open(struct reader *reader, int interrupt);
void tracker_close(struct tracker *tracker); // NULL is fine
void tracker_tidy(struct tracker *tracker);  // forgets all if it holds too much

struct reader *tracker_reader(const struct tracker *tracker);
const struct run *tracker_run(const struct tracker *tracker);
bool tracker_is_under(const struct tracker *tracker, int process, int ancestor); // or is it
bool tracker_has_children(const struct tracker *tracker, int process);

// Each gives NULL with an error. A process must be one of the run's.
const struct output *tracker_output(struct tracker *tracker, int process, struct error *error);
const pipe_list *tracker_pipes(struct tracker *tracker, int process, struct error *error);
const struct test_log *tracker_tests(struct tracker *tracker, struct error *error);

// The listing goes at least to that event. It is empty for a runtime that cannot list log calls.
const struct log_listing *tracker_listing(struct tracker *tracker, int process, uint64_t until,
                                          struct error *error);
const struct log_listing *tracker_dyed_listing(struct tracker *tracker, int process, uint64_t until,
                                               const struct dyes *dyes, struct error *error);

// Finds the process that wrote that byte of a pipe of `reader`'s. It is 0 if none is known to.
bool tracker_find_writer(struct tracker *tracker, int reader, struct needle_find find, int *writer,
                         struct error *error);
