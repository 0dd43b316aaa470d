// Keeps track of each isolate: the tasks that V8 posts to it, its thread, and requests to stop it.
#pragma once

#include "recorder/node/agent/v8.h"

// Tasks that V8 posts between these two are the program's doing, and go to Node as usual.
void tasks_begin_visible(void);
void tasks_end_visible(void);

bool tasks_other_isolates_exist(void);

// Says whether every other thread that runs JavaScript is at an event. The caller must hold the
// baton.
bool tasks_other_isolates_are_parked(void);

// Any thread may call these.
enum stop_request { STOP_NONE, STOP_BY_FORCED_THROW, STOP_BY_V8 };
bool tasks_runs_javascript(const struct isolate *isolate);
void tasks_put_stop_request(const struct isolate *isolate, enum stop_request request);
enum stop_request tasks_stop_request(const struct isolate *isolate);
bool tasks_take_stop_request(const struct isolate *isolate,
                             enum stop_request request); // only if it equals `request`
