// A timeline is a recorded process that can be entered at any time of its run. It knows no runtime.
// Each runtime says which threads share a timeline (one thread of Node, or a whole JVM) and what a
// *tick* of its clock is (a block of code on Node, an event on the JVM).
//
// A replay only runs forwards. So the timeline keeps *checkpoints*: parked replay processes that
// are never run, only copied. To get to a tick is to copy the checkpoint before it and run the
// copy. The *first pass* replays the whole run once, on a thread of its own. It runs in *segments*
// of about equal time, and after each it leaves a checkpoint and publishes what the process
// reported, such as output and scripts. A checkpoint or a first pass that is killed is replaced.
//
// Call timeline_open(), and open a runtime's search on the result: cursor_open_on() for Node, or
// history_open_on() for a JVM. Any number of users, on any threads, may share one timeline. Each
// passes its own `interrupt`, a descriptor that cuts its waits short for as long as it is readable,
// or -1. Each also has its own bookmark.
//
// Opening costs the runtime's start-up. A checkpoint costs a fork, and the memory that the run has
// changed since; checkpoints.c says how they are spaced.
#pragma once

#include "replayer/process/replica.h"
#include "replayer/timeline/point.h"

struct timeline;

struct timeline_options {
    enum image_purpose purpose; // TO_REPLAY or TO_FIND_FAILURES

    // Without a first pass there are only a few checkpoints, and no events. A runtime whose
    // searches need one gets it regardless.
    bool has_first_pass;

    // The bytes that reprise and its replay processes may take in all. With 0, or without a first
    // pass, nothing is measured and a few checkpoints are kept.
    uint64_t memory;

    // This is called, from any thread and with no lock held, when the first pass has new events or
    // is over, and when the present has moved. It may be NULL.
    void (*wake)(void *context);
    void *context;
};

// `thread` is a Worker's, or else 0. The reader is used only during this call.
struct timeline *timeline_open(struct reader *reader, const struct process *process, int thread,
                               struct timeline_options options, struct error *error);

// Counts one more reference, and gives the same timeline.
struct timeline *timeline_share(struct timeline *timeline);

// Gives up one reference. The last one ends all checkpoints and threads. NULL is fine.
void timeline_close(struct timeline *timeline);

const struct process *timeline_process(const struct timeline *timeline);
int timeline_thread(const struct timeline *timeline);

// Sharing a recording's memory among its timelines

// While a timeline is set aside its first pass runs only if somebody waits for that.
void timeline_set_aside(struct timeline *timeline, bool is_aside);

// The share of `options.memory`, or of the processes allowed, that all the recording's timelines
// take now. It takes milliseconds for each process.
double timeline_load(struct timeline *timeline);

// Keeps only that share of the checkpoints. There can be more again once it is used.
void timeline_shrink(struct timeline *timeline, double share);

// The first pass

// A segment never changes once it is published, so it can be read without a lock.
struct pass_segment {
    struct pass_segment *previous;
    struct pass_segment *next; // only valid in a segment before the last that the reader knows of
    uint64_t last_tick;        // where it ended; the next segment starts in the same tick
    uint64_t last_event;
    double end_ms;        // how long the first pass took to come this far
    struct buffer events; // each a response, its data and a NUL
    void *details;        // the runtime's own
};

struct first_pass_state {
    const struct pass_segment *first, *last; // or NULL
    uint64_t last_tick, last_event;          // how far it has come
    bool is_over;                            // which it is at once if there is none
    bool is_empty;                           // the run ended before the program started

    // Why it ended before the tape did, or NULL. This lives as long as the timeline. Without a
    // first pass, it is set when a process first diverges on its way to a tick.
    const struct error *error;
};

struct first_pass_state timeline_first_pass(struct timeline *timeline);

// Gives that error if it is a divergence, or else NULL. `last_tick` is then the last that replays.
const struct error *timeline_divergence(struct timeline *timeline);

// Says whether `error` is that same divergence, and not one that a search has caused by itself.
bool timeline_ends_with(struct timeline *timeline, const struct error *error);

// Each waits until the first pass has come that far, or is over. END_OF_TIME waits for the latter.
// Each fails if it is interrupted, and the first also if the program never started.
bool timeline_await_tick(struct timeline *timeline, uint64_t tick, int interrupt,
                         struct error *error);
bool timeline_await_event(struct timeline *timeline, uint64_t event, int interrupt,
                          struct error *error);

// What one user has seen of a timeline.
struct timeline_bookmark {
    const struct pass_segment *taken; // the last whose events it has had
    unsigned moves;
    bool has_all_events; // the first pass is over, and there is nothing more to take
};

// A new user has had no events, and counts as having seen the present.
struct timeline_bookmark timeline_bookmark(struct timeline *timeline);

// Hands `observer` the events that this user has not had, and says whether there were any.
bool timeline_take_events(struct timeline *timeline, struct timeline_bookmark *bookmark,
                          struct observer observer);

// A new process that has come as far as the first pass, and so knows all that its events told of.
struct replica *timeline_copy_latest(struct timeline *timeline, int interrupt, struct error *error);

// The focus and the present

// Checkpoints are kept dense around the focus.
void timeline_set_focus(struct timeline *timeline, uint64_t tick);

// The present is where the last user has gone, which lets the others follow. It takes the focus
// with it, unless the runtime's searches move that themselves. At first it is no point.
void timeline_set_present(struct timeline *timeline, struct timeline_bookmark *bookmark,
                          struct point point);

// Gives the present, and says whether another user has moved it since this one last set or got it.
bool timeline_was_moved(struct timeline *timeline, struct timeline_bookmark *bookmark,
                        struct point *present);
