// How a runtime's searches get replay processes from a timeline. Any thread may call these.
//
// A checkpoint's *reach* is the first tick that lies wholly ahead of it. Each function that gives
// a process gives a new one, which the caller frees and which heeds `interrupt`. None of them waits
// for the first pass. One that fails with ERROR_KILLED may succeed if it is called again.
#pragma once

#include "replayer/timeline/timeline.h"

#include <stdatomic.h>

// What the runtime's `open` made.
void *timeline_own(const struct timeline *timeline);

// Where a process first parks. It is zeroed if the program never started.
struct replica_status timeline_start(const struct timeline *timeline);

// By how many ticks a process may pass the goal of a `run_near` request.
uint64_t timeline_margin(const struct timeline *timeline);

// The reach of the last checkpoint from which `tick` can be reached, or else of the first.
uint64_t timeline_checkpoint_before(struct timeline *timeline, uint64_t tick);

// The reach of the first checkpoint that is too late for `tick`, or END_OF_TIME.
uint64_t timeline_checkpoint_after(struct timeline *timeline, uint64_t tick);

// Says whether a process with that status has passed what is sought. It runs under a lock.
typedef bool timeline_test(struct replica_status status, const void *context);

// Copies the last checkpoint that has not passed something, or else the first.
struct replica *timeline_copy_before(struct timeline *timeline, timeline_test *has_passed,
                                     const void *context, int interrupt, struct error *error);

// Gives a process that is parked at the start of `tick`, and leaves checkpoints on the way. With a
// coarse clock the process may be at a later tick or at the end of the run, and `progress`, unless
// it is NULL, follows its tick on the way.
struct replica *timeline_run_to(struct timeline *timeline, uint64_t tick, int interrupt,
                                _Atomic uint64_t *progress, struct error *error);

// The same, but the process may be somewhere in the tick before, if that is quicker.
struct replica *timeline_approach(struct timeline *timeline, uint64_t tick, int interrupt,
                                  struct error *error);

// An event, and the tick that it was made in.
struct timeline_event {
    uint64_t event, tick;
};

// The last event up to `event` that the first pass has reported so far, or zeroes.
struct timeline_event timeline_find_event(struct timeline *timeline, uint64_t event);

// Likewise, the first event after `event`.
struct timeline_event timeline_find_next_event(struct timeline *timeline, uint64_t event);

// An event that is at most about a segment away from `tick`, or 0 if there is no segment yet.
uint64_t timeline_event_near(struct timeline *timeline, uint64_t tick);
