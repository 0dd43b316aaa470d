#pragma once

#include "recorder/node/v8.h"

// Tasks that V8 posts between these two are the program's doing, and go to Node as usual.
void visible_tasks_begin(void);
void visible_tasks_end(void);

bool other_isolates_exist(void);

// Whether every other thread that runs JavaScript is at an event. For the holder of the baton.
bool other_isolates_are_parked(void);

// A flag of each isolate, for any thread. Gives its old value.
bool exchange_told_to_stop(const struct isolate *isolate, bool told);
