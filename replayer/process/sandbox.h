// The seccomp filter of a replay process. It allows memory, the clock, the descriptors that the
// process was given and plain copies of itself. It reaches no file, socket or other process.
#pragma once

#include "base/error.h"
#include "replayer/process/protocol.h"

// Puts the filter in the header, from where the stub installs it.
bool sandbox_compile(struct image_header *header, struct error *error);

struct sandbox_filter {
    struct sock_filter code[MAX_FILTER];
    uint16_t length;
};

// This narrower filter is for a fork of reprise that parses untrusted bytes. It allows only memory
// and exiting.
bool sandbox_compile_for_parser(struct sandbox_filter *filter, struct error *error);
bool sandbox_enter(const struct sandbox_filter *filter, struct error *error);
