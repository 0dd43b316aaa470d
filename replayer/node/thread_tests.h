// The attempts at tests in one thread of Node, as its replays need to know them.
#pragma once

#include "replayer/node/protocol.h"
#include "replayer/process/replica.h"

// A span covers what the thread did after event `start`, and before the event that follows `end`.
struct test_span {
    uint64_t attempt, start, end;
};

struct thread_tests {
    ARRAY(struct test_span) spans;      // in order of attempt
    ARRAY(struct test_switch) switches; // none unless some of the spans overlap
};

// `tests` starts zeroed, and is to be freed even after a failure.
bool thread_tests_read(struct thread_tests *tests, struct reader *reader, int process, int thread,
                       struct error *error);
void thread_tests_free(struct thread_tests *tests);

// Gives NULL if the thread has no such attempt.
struct test_span *thread_tests_find(const struct thread_tests *tests, uint64_t attempt);

// Tells a process how to keep apart tests that run side by side. The program must not have started
// yet.
bool replica_follow_tests(struct replica *replica, const struct thread_tests *tests,
                          struct error *error);
