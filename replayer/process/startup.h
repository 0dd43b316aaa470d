// Starts the stub, a small program that becomes the first replay process of an image.
#pragma once

#include "replayer/process/image.h"

#include <sys/types.h>

// Fails unless this processor and kernel can run threads as fibers.
bool startup_check_machine(struct error *error);

// The descriptors that a new replay process gets. They stay the caller's.
struct startup_files {
    int channel, log, shared;
};

// Gives the process's id, or -1.
pid_t startup_spawn(const struct image *image, struct startup_files files, struct error *error);

// This follows startup_spawn(), with our end of the channel. The process can fork from then on.
void startup_receive_gate(const struct image *image, int socket);
