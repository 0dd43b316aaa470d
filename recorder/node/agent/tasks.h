#pragma once

#include "recorder/node/agent/v8.h"

// Tasks that V8 posts between these two are the program's doing, and go to Node as usual.
void visible_tasks_begin(void);
void visible_tasks_end(void);

bool other_isolates_exist(void);

// Whether every other thread that runs JavaScript is at an event. For the holder of the baton.
bool other_isolates_are_parked(void);

// These are for any thread.
enum stop_request { STOP_NONE, STOP_BY_CUT, STOP_BY_V8 };
bool runs_javascript(const struct isolate *isolate);
void put_stop_request(const struct isolate *isolate, enum stop_request request);
enum stop_request stop_request_of(const struct isolate *isolate);
bool take_stop_request(const struct isolate *isolate, enum stop_request request); // if it is that
