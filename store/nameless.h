// Files that never have a name, so that nothing is left of them however the process ends.
#pragma once

#include "base/error.h"

// Returns the descriptor of an empty file, or -1. It is in a temporary folder, or in memory if none
// of those can hold such a file. `what` is only for the message.
int nameless_open(const char *what, struct error *error);
