// Lists the log calls of one process, in all its threads, and the lines that each has logged. That
// takes a replay, which no debugger slows down.
#pragma once

#include "base/hash_map.h"
#include "replayer/output/lines.h"
#include "replayer/process/image.h"
#include "replayer/timeline/point.h"

struct log_call {
    struct point point; // at which it begins, in the function that was called
    enum sink stream;   // that it was meant for, or SINK_NONE if that is not known
    bool is_of_console;
    bool is_users;   // the user's own code was on the stack
    bool is_printed; // it has itself written to the command's output
    struct buffer text;
};

// A line that several writes make up belongs to the first.
struct logged_line {
    const struct log_call *call;
    char *text;             // as output_plain_text() gives it
    char *raw;              // as it was logged, if that differs; or NULL
    bool is_first, is_last; // of its call
};

struct log_listing {
    uint64_t until; // the event that it was to go to
    ARRAY(struct log_call) calls;
    ARRAY(struct logged_line) lines;
    struct hash_map call_by_write; // the index of the call that made each event of output
    struct output_streams output;  // what the process wrote in this replay, if it was dyed
};

// A replay that diverges gives what came before that. `listing` starts zeroed, and is to be freed
// even after a failure.
bool log_listing_make(struct reader *reader, const struct process *process,
                      struct amendment amendment, int interrupt, struct log_listing *listing,
                      struct error *error);
void log_listing_free(struct log_listing *listing);

// Gives the call during which that event wrote to the command's output, or NULL.
const struct log_call *log_listing_call_at(const struct log_listing *listing, uint64_t event);

// Gives the next line of the same call, or with a `step` of -1 the one before; or NULL.
const struct logged_line *logged_line_beside(const struct logged_line *line, int step);

// A library's write, with none of the user's code below it, may only pass on what others logged.
static inline bool log_call_is_original(const struct log_call *call)
{
    return call->is_of_console || call->is_users;
}
