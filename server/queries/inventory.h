// Lists what a process was given and what it touched. All of that is on its tapes.
#pragma once

#include "replayer/queries/scope.h"

// Gives {flags, versions, environment, filesRead, filesWritten, connections, listening} for the
// scope's process, and `properties` if its runtime has them.
json_t *inventory_describe(const struct query_scope *scope, struct error *error);
