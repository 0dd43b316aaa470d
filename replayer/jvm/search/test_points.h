// Finds the first and last statement of a test. A list of tests makes no replay, so its points only
// name an attempt and the event at which the runner told of its start or end.
#pragma once

#include "replayer/jvm/search/history.h"
#include "replayer/run/recorded_sources.h"

// Checks a point as history_check_point() does, and converts it. A test's point is moved into the
// user's code, or stays in the runner if none of that ran.
bool jvm_resolve_point(struct history *history, const struct recorded_sources *recorded,
                       struct point wanted, struct jvm_point *point, struct error *error);
