// The catalog is all that a reader loads on opening: the run, and the rows of processes, arguments,
// environment, modules, streams, workers, warnings and facts. The `run` row holds the sum of the
// others' checksums, so a row that is missing, doubled or out of date is noticed. The failures are
// loaded too.
#pragma once

#include "store/database.h"
#include "store/recording.h"

struct catalog {
    struct run run;
    ARRAY(struct stream_row) streams; // in order of process and thread
};

// `catalog` starts zeroed, and is to be freed even after a failure.
bool catalog_load(struct catalog *catalog, struct database *database, const char *path,
                  struct error *error);
void catalog_free(struct catalog *catalog);

// Returns NULL if there is no such stream.
const struct stream_row *catalog_stream(const struct catalog *catalog, int process, int thread);
