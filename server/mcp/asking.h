// Asks the query of one call, and keeps what it has printed for the calls that want more of it.
#pragma once

#include "server/mcp/recordings.h"
#include "server/mcp/results.h"

// It starts zeroed but for the first four members. Use it from one thread.
struct asker {
    struct open_recordings recordings;
    struct cancel *cancel;
    void (*on_progress)(void *context, const char *activity);
    void *context;

    uint64_t last_serial;  // of the recording that room was last made for
    uint64_t memory;       // that the others have left it
    int64_t unmeasured_ms; // of work since the memory was measured

    // The last answer, and what it is the answer to.
    struct printed_answer answer;
    const struct query *query;
    json_t *arguments;
    uint64_t serials[2]; // of the recordings
};

// Gives the result of a call. After cancel_raise() that is not worth sending.
json_t *asker_answer(struct asker *asker, const struct query *query, const json_t *arguments);

// Call this once the result has been sent. It keeps the open recordings within their memory.
void asker_tidy(struct asker *asker);

// Closes all recordings, and forgets the last answer. The asker can be used again.
void asker_clear(struct asker *asker);
