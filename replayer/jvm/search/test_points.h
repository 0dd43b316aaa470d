// Finds the first and last statement of a test. A list of tests makes no replay, so its points only
// name an attempt and the event at which the runner told of its start or end.
#pragma once

#include "replayer/jvm/search/history.h"
#include "replayer/run/recorded_sources.h"

// Takes what history_point takes, and moves a test's point into the user's code. It stays in the
// runner if none of that ran.
bool jvm_find_point(struct history *history, const struct recorded_sources *recorded,
                    const char *text, struct jvm_point *point, struct error *error);
