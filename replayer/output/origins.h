// Finds the *origin* of a line of output: the log call that made it, in whatever process and
// thread.
//
// The line is followed back one process at a time. A dyed replay of the process that printed it
// says which sender it is from (senders.h). A replay of that sender lists its log calls
// (log_calls.h), and the nth copy of a text belongs to the nth call with that text (matching.h).
#pragma once

#include "replayer/output/tracker.h"

struct origin {
    enum {
        ORIGIN_CALL,   // the point is in the log call, or is the event of the write
        ORIGIN_TEST,   // it is the start of a test that the line speaks of
        ORIGIN_BEFORE, // it is the event at which the text had left the point's thread
    } kind;
    struct point point;
    bool is_guess;
};

// Both fail with ERROR_INVALID if the output has no such line.
bool origins_find(struct tracker *tracker, struct line_id id, struct origin *origin,
                  struct error *error);

// This takes no replay. If neither a pipe, a Worker nor a test runner can have had a part in the
// line, it gives the write that began it. Otherwise it gives no point.
bool origins_find_plain_write(struct tracker *tracker, struct line_id id, struct point *write,
                              struct error *error);
