// Counts how often each statement runs.
#pragma once

#include "recorder/node/versions/v8_objects.h"
#include "replayer/process/counting.h"

// See REQUEST_COUNT_STATEMENTS.
void coverage_start(const struct count_query *query);

// Call this when V8 tells its debugger of a script, which may be long after it has compiled it.
void coverage_note_script(v8_handle script);

// observers.S calls this as a statement begins, from any of V8's tiers, unless it can count it
// alone.
void coverage_count(uint32_t site);
