// Finds why a run failed. What failed is read from the recording: the marks of its tests, and how
// its processes ended. Only the points take replays, which run side by side.
#pragma once

#include "replayer/run/tests.h"
#include "store/reader.h"

// This label comes before a guessed failure wherever that is shown as text.
#define GUESS_LABEL "(a guess) "

struct failure_options {
    uint64_t memory;
    bool without_replay; // so the failures have no points
};

// The list is in the order of the run, but for hangs, which come first. It leaves out what follows
// from another failure, such as the status of the `npm` above a failed test, and what a test or a
// process that passed provoked.
//
// It returns false if a replay could not be made or did not get far enough. The list then has what
// is known, which is not to be stored as the result.
bool failures_find(struct reader *reader, struct failure_options options, failure_list *failures,
                   struct error *error);

// Only the first failures get points in a search. This finds the point of a later failure, if it
// has one.
bool failures_place(struct reader *reader, struct failure_options options, struct failure *failure,
                    struct error *error);

// Says whether these failures, of a run that passed, include a failed test or a retry.
bool failures_show_flakiness(const failure_list *failures);

// Says whether the recording has the marks of all its processes. Recordings from the first release
// have none.
bool run_has_marks(const struct run *run);

// Reads the run's tests. Processes without marks are replayed to get them, unless `without_replay`
// is set. The caller frees the log even if this fails.
bool failures_read_tests(struct reader *reader, struct failure_options options,
                         struct test_log *log, struct error *error);
