// A *detached* source map is one that a runner keeps beside its script, where V8 never sees it.
// vitest 5 does that.
#pragma once

#include "recorder/node/agent/tests/values.h"

// Notes a script's detached map. `map` is its JSON text.
void detached_map_note(v8_handle script_name, v8_handle map);

// The URL of the map of a v8::StackFrame's script, wherever it came from. It is to be freed, and is
// empty if there is none.
char *detached_maps_url_of_frame(v8_handle frame);

void detached_maps_end_thread(void);

// Each agent defines this. A recording keeps the map for debuggers.
void detached_map_keep(const char *script, const char *map_url);
