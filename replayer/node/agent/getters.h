// Sees through a getter that only hands on a variable or another object's property, such as
// `() => count`. Compilers make one for each export of a module, so that it stays live.
#pragma once

#include "replayer/node/agent/variables.h"

// If that property leads to a variable, this gives it. Otherwise its offset is 0, and the holder
// and the key are moved on to the last property on the way.
struct variable follow_getters(v8_handle *holder, v8_handle *key);
