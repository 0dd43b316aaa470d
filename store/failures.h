// The rows that hold a run's failures, once they have been found.
#pragma once

#include "store/database.h"
#include "store/recording.h"

// Sets the run's `searched` and `failures`. Its processes must be loaded.
bool failures_load(struct run *run, struct database *database, const char *path,
                   struct error *error);

bool failures_put(struct database *database, const failure_list *failures, struct error *error);
