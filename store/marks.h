// The rows that hold the marks of a run's tests.
#pragma once

#include "store/database.h"
#include "store/recording.h"

// `marks` starts empty, and is to be freed even after a failure.
bool marks_load(mark_list *marks, const struct run *run, struct database *database,
                const char *path, struct error *error);

// Ids come in order from 1. The count must be put before each commit.
bool marks_put(struct database *database, int64_t id, const struct mark *mark, struct error *error);
bool marks_put_count(struct database *database, int64_t count, struct error *error);
