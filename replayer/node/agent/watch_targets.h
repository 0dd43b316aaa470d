// Reads the description of a watched value that watch_targets.c has made.
#pragma once

#include "replayer/node/agent/values.h"
#include "replayer/node/protocol.h"

enum { HOLDER, KEY }; // indexes into its `objects`

// Fills in all but the objects that it names. For a key that is text, it allocates a string.
struct lookup lookup_for(const struct watch_target *target);
