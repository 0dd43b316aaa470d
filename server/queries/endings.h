// Finds what ended a process: a debugger, the sender of a signal, a fault, a full heap, or a line
// that called exit or execve.
#pragma once

#include "replayer/queries/scope.h"

// Gives {cause, text, point} for the scope's process, or JSON's null if it just came to its end.
json_t *ending_describe(const struct query_scope *scope, struct error *error);
