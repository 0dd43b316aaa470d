// What is known of the whole run, and the parked processes that lie along it.
//
// The *first pass* replays the run on a thread of its own, in *legs* of about equal time, and
// leaves a checkpoint after each. Checkpoints are only ever copied. They lie densely around the
// place that was last asked for, and thin out with distance, as far as the memory allows. Any
// thread may call these functions.
#pragma once

#include "base/threads.h"
#include "replayer/node/search/cursor.h"
#include "replayer/run/thread_tests.h"

// The blocks from the one that the leg before ended in, up to `until`.
struct leg {
    uint64_t until;
    double end_ms;
    struct activity *activity; // or NULL if anything may have happened

    // The thread's events with their blocks, as varints that count from those before.
    struct buffer events;
    struct replica_status before; // the last event of the legs before, and its block
    uint64_t last_event;
};

struct checkpoint {
    struct replica *replica;
    uint64_t reach; // the first block that it has wholly before it
    double time_ms;
};

struct course {
    struct cursor_client client;
    struct image image;
    int closing; // becomes readable to stop the threads
    pthread_t pass, keeper;
    bool has_inspector;
    struct thread_tests tests;

    pthread_mutex_t lock; // for all that follows
    pthread_cond_t changed;
    ARRAY(struct leg) legs;
    bool over, closed;
    int awaited;        // by how many threads
    char *trouble;      // why the pass ended before the tape did
    struct buffer news; // reports of the pass, up to the last checkpoint, that nobody has taken

    ARRAY(struct checkpoint) checkpoints; // by reach
    size_t most_checkpoints;
    bool unmeasured;
    double focus_ms;
};

// pass.c
struct course *course_open(struct reader *reader, const struct process *process, int thread,
                           struct cursor_client client, struct error *error);
void course_close(struct course *course);

bool course_is_empty(struct course *course);

// Waits until the pass has come to `block`, or is over. Gives the last block that it has come to.
bool course_await(struct course *course, uint64_t block, uint64_t *last_block, struct error *error);

// Waits likewise. `*found` is the thread's last event up to `event`, with its block; or 0.
bool course_find_event(struct course *course, uint64_t event, struct replica_status *found,
                       struct error *error);

// legs.c: each narrows the blocks from `from` up to `until`, at one end, past the legs in which
// nothing that is `wanted` happened.
uint64_t course_skip_back(struct course *course, const struct activity *wanted, uint64_t from,
                          uint64_t until);
uint64_t course_skip_forward(struct course *course, const struct activity *wanted, uint64_t from,
                             uint64_t until);
struct replica_status course_place_of(const struct course *course,
                                      uint64_t event);                   // under the lock
uint64_t course_event_near(const struct course *course, uint64_t block); // under the lock
double course_time_at(const struct course *course, uint64_t block);      // under the lock

// checkpoints.c
void checkpoints_add(struct course *course, struct replica *replica,
                     uint64_t reach);                                              // under the lock
void checkpoints_thin_out(struct course *course);                                  // likewise
struct replica *checkpoints_copy_last(struct course *course, struct error *error); // likewise

// The reach of the last checkpoint that has `block` wholly before it, or of the first that has not.
uint64_t checkpoint_before(struct course *course, uint64_t block);
uint64_t checkpoint_after(struct course *course, uint64_t block); // or END_OF_TIME

typedef bool place_test(struct replica_status place, const void *context);

// A copy of the last checkpoint that has not come to something, or else of the first.
struct replica *checkpoints_copy_before(struct course *course, place_test *has_come,
                                        const void *context, struct error *error);

// A new process, parked at the start of `block`. It leaves checkpoints on its way.
struct replica *checkpoints_reach(struct course *course, uint64_t block, struct error *error);

// The same, without waiting for the first pass, and heeding another interrupt.
struct replica *checkpoints_run_to(struct course *course, uint64_t block, int interrupt,
                                   struct error *error);

// The same, or else one that is parked somewhere in the block before, if that is quicker.
struct replica *checkpoints_approach(struct course *course, uint64_t block, int interrupt,
                                     struct error *error);

// budget.c: the keeper's thread.
void *keep_within_budget(void *course);
