// The seccomp filter of a replay process. It allows memory, the clock, the descriptors that the
// process was given and plain copies of itself. It reaches no file, socket or other process.
#pragma once

#include "replayer/protocol.h"
#include "store/error.h"

// Puts the filter in the header, from where the stub installs it.
bool sandbox_compile(struct image_header *header, struct error *error);
