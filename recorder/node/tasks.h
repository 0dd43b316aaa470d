#pragma once

#include <stdbool.h>

// Tasks that V8 posts between these two are the program's doing, and go to Node as usual.
void visible_tasks_begin(void);
void visible_tasks_end(void);

bool other_isolates_exist(void);

// Whether every other thread that runs JavaScript is at an event. For the holder of the baton.
bool other_isolates_are_parked(void);
