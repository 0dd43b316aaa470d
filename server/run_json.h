// What a recording says about its run, as `info --json` prints it and the timeline page reads it.
#pragma once

#include "store/reader.h"

#include <jansson.h>

json_t *run_json(const struct reader *reader);
