// Describes a test of a run, with the points of its start and its end. It needs no replay.
#pragma once

#include "replayer/run/tests.h"
#include "replayer/timeline/point.h"

#include <jansson.h>

// Gives the point at which an attempt starts or ends.
struct point test_edge(const struct run *run, const struct test_attempt *attempt, bool is_end);

// Gives {name, file, line, status, attempts, durationMs, process, start, end}.
json_t *test_json(const struct run *run, const struct test_log *log, const struct test *test);
