// A `struct watch_target`, as watch_targets.c writes it.
#pragma once

#include "replayer/node/agent/values.h"
#include "replayer/node/protocol.h"

enum { HOLDER, KEY }; // of its objects

// All but the objects that it names. It makes a string for a key that is text.
struct lookup lookup_for(const struct watch_target *target);
