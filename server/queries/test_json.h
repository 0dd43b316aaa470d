// Describes a test of a run, with the points of its start and its end. It needs no replay.
#pragma once

#include "replayer/run/test_lookup.h"

#include <jansson.h>

// Gives {name, file, line, status, attempts, durationMs, process, start, end}.
json_t *test_json(const struct run *run, const struct test_log *log, const struct test *test);
