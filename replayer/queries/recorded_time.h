// Converts between *work*, the processor time that a replay has taken, and the time of the recorded
// run. A replay reports a sample of both whenever the run read its clock. Between two samples the
// two are in proportion, and before the first and after the last they go at the same pace.
#pragma once

#include "base/memory.h"
#include "replayer/process/protocol.h"

#include <jansson.h>

typedef ARRAY(struct clock_sample) clock_sample_list;

// Takes any response of a replay, and keeps those that are samples.
void recorded_time_add_sample(clock_sample_list *clock, struct message response, const void *data);

// Both times are in nanoseconds.
double recorded_time_at(const clock_sample_list *clock, double work);

// Takes a .cpuprofile whose times are work, and gives one with samples at even intervals of the
// recorded time. Each is the nearest sample that was taken, or else idle. The two share their
// nodes. `interval_us` is as in `struct profile_options`.
json_t *recorded_time_resample(const clock_sample_list *clock, const json_t *profile,
                               int interval_us);
