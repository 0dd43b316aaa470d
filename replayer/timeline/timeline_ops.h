// What a timeline needs from a runtime: the requests that run a replay process along its clock.
//
// There are two kinds of clock. The ticks of a *fine* one are tiny and take about equal time, like
// Node's blocks. A process can stop at an exact one only by running slowly, so it first runs near.
// The ticks of a *coarse* one may take any time, like a JVM's events. A process stops at one at
// full speed, or after a given time.
#pragma once

#include "replayer/timeline/timeline.h"

struct timeline_ops {
    // Each of these makes a request. This one parks after about that long, and reports events.
    struct message (*run_segment)(uint64_t milliseconds);

    // This one parks at the start of the tick, or else of the first later one where it can. With a
    // coarse clock it also parks at the first tick after that many milliseconds.
    struct message (*run_to)(uint64_t tick, uint64_t milliseconds);

    // This one parks anywhere in the tick or a little later. It is NULL for a coarse clock.
    struct message (*run_near)(uint64_t tick);

    size_t most_checkpoints;

    // The data of a segment's first response of this type becomes its `details`. 0 means none.
    uint32_t details_type;

    // The runtime's searches stay within what the first pass has covered, and move the focus
    // themselves. Its timeline opens even if the program never starts, to say why it did not.
    bool needs_first_pass;

    // Says that the run ends before the program starts. It returns false.
    bool (*fail_empty)(const struct process *process, struct error *error);

    // These three may be NULL. The first makes what timeline_own() gives, which the second frees.
    // The third sends requests to each process that is started, before it is copied.
    void *(*open)(struct reader *reader, const struct process *process, int thread,
                  enum image_purpose purpose, struct error *error);
    void (*close)(void *own);
    bool (*prepare)(void *own, struct replica *replica, struct error *error);
};
