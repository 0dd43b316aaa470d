// The recordings that stay open between calls, each with its cache. Use them from one thread.
#pragma once

#include "server/mcp/mcp.h"
#include "server/queries/cache.h"

#include <sys/stat.h>

struct open_recording {
    uint64_t serial; // which no other has had
    char *path;
    struct stat stamp; // of the file that was opened
    bool was_searched; // for failures, when it was stamped
    struct reader *reader;
    struct query_cache *cache;
};

struct open_recordings {
    const struct mcp_options *options;
    ARRAY(struct open_recording *) list; // the last that was used comes last
    uint64_t last_serial;
};

// Opens the file, unless it is open and has not changed. The result is valid until two others have
// been asked for.
struct open_recording *recordings_open(struct open_recordings *recordings, const char *path,
                                       struct error *error);

// Call this after a query, which may have added the run's failures to the file.
void recordings_restamp(struct open_recording *recording);

// Ends replay processes until the last recording has half of the memory, and gives what it has.
uint64_t recordings_make_room(struct open_recordings *recordings);

// Ends replay processes, those of the oldest recordings first, until all fit in the memory.
void recordings_trim(struct open_recordings *recordings);

void recordings_close_all(struct open_recordings *recordings);
