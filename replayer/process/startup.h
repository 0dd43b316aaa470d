// Starts the stub, which becomes the first replay process of an image.
#pragma once

#include "replayer/process/image.h"

#include <sys/types.h>

// Whether this processor and kernel can run threads as fibers.
bool machine_can_replay(struct error *error);

// The process gets `channel` and `log`, and dies with the calling thread.
bool spawn_stub(const struct image *image, int channel, int log, int shared, pid_t *pid,
                struct error *error);

// Follows spawn_stub(), on our end of the channel. From then on the process's forks are answered.
void receive_gate(int socket);
