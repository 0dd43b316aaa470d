// Turns the replay's work into the recorded time, and back. Between two anchors the two are in
// proportion; before the first and after the last they go at the same pace.
#pragma once

#include "base/memory.h"
#include "replayer/node/protocol.h"

#include <jansson.h>

typedef ARRAY(struct anchor) anchor_list;

// Passes over other reports.
void anchors_hear(anchor_list *anchors, struct message response, const void *data);

double recorded_time(const anchor_list *anchors, double work);
double work_at(const anchor_list *anchors, double recorded, bool *idle);

// profile.c: from a .cpuprofile whose times are work, one with the recorded times.
json_t *resample_profile(const json_t *profile, const anchor_list *anchors);
