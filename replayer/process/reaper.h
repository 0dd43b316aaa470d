// A recording's own code can fork behind our back, but cannot leave its process group. So all
// replays join the group of a keeper, a process that kills it when reprise has gone, however it
// went.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// The group's id, or -1.
pid_t reaper_group(struct error *error);
