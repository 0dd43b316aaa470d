// How a `reprise debug` that the library has started says that it is ready for viewers: it writes
// its address, "HOST:PORT/ID", to stdout in one write. Messages for people go to stderr.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// The library sets this variable for the debugger.
#define READY_VARIABLE "REPRISE_ANNOUNCE_READY"

// Does nothing unless the library started this process.
static inline void ready_announce(const char *address)
{
    if (getenv(READY_VARIABLE))
        dprintf(STDOUT_FILENO, "%s", address);
}
