// Starts the stub, which becomes the first replay process of an image.
#pragma once

#include "replayer/image.h"

#include <sys/types.h>

// Whether this processor and kernel can run threads as fibers.
bool machine_can_replay(struct error *error);

// The process gets `channel` and `log`, and dies with the calling thread.
bool spawn_stub(const struct image *image, int channel, int log, pid_t *pid, struct error *error);
