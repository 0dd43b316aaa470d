#pragma once

#include "recorder/boundary/tape.h"

#include <time.h>

// A field that holds a reading of the clock whose previous reading is `*last`.
int64_t tape_reading(int64_t *last, int64_t reading);
