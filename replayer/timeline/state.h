// The state of a timeline, and what the files of this folder call in each other.
#pragma once

#include "base/log.h"
#include "base/threads.h"
#include "replayer/process/requests.h"
#include "replayer/timeline/checkpoints.h"
#include "replayer/timeline/timeline_ops.h"

// With a coarse clock, a process runs about this long from one checkpoint to the next.
enum { COARSE_SEGMENT_MS = 100 };

struct checkpoint {
    struct replica *replica;
    uint64_t reach;
    double time_ms; // about how long a replay takes to come here
    bool is_busy;   // a thread is copying it with the lock released, so it must stay
};

struct segment {
    struct pass_segment shown; // comes first, so that a pointer to it also points to the whole

    // Each event and its tick, as two varints that count from the event before.
    struct buffer event_ticks;
    struct timeline_event event_before; // the last of the earlier segments
};

struct timeline {
    // These do not change once the timeline is open.
    const struct timeline_ops *ops;
    const struct process *process;
    int thread;
    struct timeline_options options;
    struct image image;
    void *own;
    struct replica_status start;
    int closing; // becomes readable to stop the timeline's threads
    ARRAY(pthread_t) threads;

    pthread_mutex_t lock;   // guards all that follows
    pthread_cond_t changed; // wakes the timeline's own threads
    ARRAY(int) waiters;     // an eventfd for each thread in timeline_wait()
    int references;

    struct segment *first_segment, *last_segment;
    bool pass_is_over, is_empty, is_aside;
    struct error *pass_error; // or NULL
    uint64_t early_end;       // the last tick that replays, if that error came without a first pass

    ARRAY(struct checkpoint) checkpoints; // in the order of the run
    size_t most_checkpoints;
    bool needs_measuring;

    uint64_t focus;
    struct point present;
    unsigned moves; // how often the present has changed
};

static inline bool timeline_has_fine_clock(const struct timeline *timeline)
{
    return timeline->ops->run_near != NULL;
}

// timeline.c

// Call these two with the lock held. The first releases it until the second is called, and fails
// if `interrupt` is readable first.
bool timeline_wait(struct timeline *timeline, int interrupt, struct error *error);
void timeline_notify(struct timeline *timeline);

// Calls the option `wake`. The lock must not be held.
void timeline_wake(const struct timeline *timeline);

// start.c

// Starts a process and runs it up to the program. It gives OUTCOME_PARKED and `*started`, or else
// an error. The outcome is OUTCOME_ENDED if the run is over before then.
enum outcome timeline_start_process(struct timeline *timeline, struct observer observer,
                                    int interrupt, struct replica **started, struct error *error);

// checkpoints.c: call the first four with the lock held.

// How many checkpoints have a reach up to `tick`.
size_t checkpoints_count_up_to(const struct timeline *timeline, uint64_t tick);

// Takes the process. `time_ms` is used only with a coarse clock, and is corrected if the
// checkpoints around it contradict it.
void checkpoints_add(struct timeline *timeline, struct replica *replica, uint64_t reach,
                     double *time_ms);
void checkpoints_thin_out(struct timeline *timeline);
double checkpoints_focus_ms(const struct timeline *timeline);

// Copies the last checkpoint from which `tick` can be reached, or else the first. The result has
// that checkpoint's reach and time, and no process on failure.
struct checkpoint checkpoints_copy(struct timeline *timeline, uint64_t tick, int interrupt,
                                   struct error *error);

// running.c

// Does what timeline_run_to() does, without noting a divergence.
struct replica *running_try(struct timeline *timeline, uint64_t tick, int interrupt,
                            struct error *error);

// Keeps checkpoints dense behind the present, until the timeline closes.
void timeline_fill_gaps(struct timeline *timeline);

// divergence.c: a process has come to the tick `known`, and then diverged in the tick `reported`.

// Gives the last tick that can be entered, and leaves a checkpoint there.
uint64_t divergence_find_last_tick(struct timeline *timeline, uint64_t known, uint64_t reported,
                                   int interrupt);

// Makes a timeline without a first pass know what one would have found.
void divergence_note(struct timeline *timeline, uint64_t known, uint64_t reported, int interrupt,
                     const struct error *error);

// first_pass.c

// Starts the first process and, if there is to be one, the first pass.
bool first_pass_start(struct timeline *timeline, struct error *error);

// segments.c

// Adds an event to the segment's index, if it is later than `*last`, which it then becomes.
void segment_note_event(struct segment *segment, struct timeline_event *last,
                        struct timeline_event event);

// Drops the events after `tick` from the index, and gives the last that is left.
struct timeline_event segment_cut(struct segment *segment, uint64_t tick);
void segment_free(struct segment *segment);

// Estimates when the first pass came to a tick of a fine clock. Call it with the lock held.
double segments_time_at(const struct timeline *timeline, uint64_t tick);

// aside.c

// Waits until the timeline is no longer set aside, is waited for, or closes.
void aside_wait(struct timeline *timeline);

// budget.c

// The function of the thread that keeps a timeline within its memory.
void *budget_enforce(void *timeline);
