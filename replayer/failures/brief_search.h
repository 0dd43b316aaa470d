// Looks for the points of a run's failures, but only for as long as a CI job can be kept waiting.
// The search runs in a process of its own, which stores what it finds in the file, and is killed
// when the time is up.
#pragma once

#include "store/reader.h"

#include <sys/types.h>

struct brief_search {
    pid_t pid; // or 0 if there is none
    int watch; // a pidfd
    int64_t deadline_ms;
};

// The calling process must have only one thread.
struct brief_search brief_search_start(const struct reader *reader, uint64_t memory);

// Waits until the deadline at most. Opens the file anew if the search has succeeded, or gives NULL.
struct reader *brief_search_finish(struct brief_search search, const char *path);
