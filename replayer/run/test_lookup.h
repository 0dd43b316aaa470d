// Tells which test something in a run belongs to, and at which points a test starts and ends.
#pragma once

#include "replayer/run/tests.h"
#include "replayer/timeline/point.h"
#include "store/reader.h"

struct test_lookup;

// The reader and the log must outlive the lookup.
struct test_lookup *test_lookup_open(struct reader *reader, const struct test_log *log);
void test_lookup_close(struct test_lookup *lookup);

struct test_lookup_key {
    int process, thread; // a JVM's thread is not needed
    uint64_t event;      // the thread's last
    uint64_t attempt;    // that its task is known to work for; or 0
};

// Gives the innermost test that was running in that thread, or else in its process, or else in
// the ancestor that started it. Gives NULL if there was none, or if several are equally likely.
const struct test *test_lookup_find(struct test_lookup *lookup, struct test_lookup_key key);

// The same, but gives the attempt.
const struct test_attempt *test_lookup_find_attempt(struct test_lookup *lookup,
                                                    struct test_lookup_key key);

// Gives the point at which an attempt starts or ends.
struct point test_edge(const struct run *run, const struct test_attempt *attempt, bool is_end);
