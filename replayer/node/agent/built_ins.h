// Goes through the scripts and functions that came compiled, from Node's snapshot or its cache. No
// hook hears of those, so a probe on one is set this way.
#pragma once

#include "recorder/node/agent/v8.h"

bool built_ins_can_be_listed(void);

// Visits each script that the calling thread has loaded.
void built_ins_each_script(void (*visit)(v8_handle script));

void built_ins_each_function(v8_handle script,
                             void (*visit)(v8_handle shared_info, const void *context),
                             const void *context);
