// A *send* is a call that the user's code has made to pass on some sought data: to a stream, a file
// or another thread. It is known by its arguments, so it does not matter when the data leaves the
// process, nor whether that is encrypted or compressed by then.
#pragma once

#include "base/memory.h"
#include "replayer/process/sought.h"
#include "replayer/timeline/point.h"

struct send {
    // It is somewhere inside the call. Of several sends, a later one has no earlier event.
    struct point point;
    int rank;
    enum send_medium medium;
};

typedef ARRAY(struct send) send_list;

struct chosen_send {
    struct point point; // at which the user's frame is about to make the call
    bool is_inside;     // the call, so it takes a move that `goes_to_writer` to get there
};

struct send_options {
    const struct sought *sought;
    uint64_t until; // the replay ends soon after this event

    // This gets the sends of all threads in order, and gives the index of the one that is wanted,
    // or their count for none.
    size_t (*choose)(void *context, const send_list *sends);
    void *context;

    struct chosen_send *chosen; // it stays zeroed if there is none
};

enum { MOST_SENDS = 1 << 20 };
