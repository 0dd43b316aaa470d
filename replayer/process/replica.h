// A replica is a replay process, as reprise sees it. The process runs until it *parks*, and then
// waits for a request. Nothing that it sends is trusted.
//
// Any thread may start or use a replica, but only one thread at a time. A replica outlives its
// image, its reader and the thread that started it.
#pragma once

#include "replayer/process/image.h"

struct replica;

// Takes a response that does not end a wait. It has been checked (responses.h), and a NUL follows
// `data`.
typedef void response_handler(void *context, struct message response, const void *data);

struct observer {
    response_handler *handle; // or NULL
    void *context;
};

// How a wait has ended. The first three come with an error.
enum outcome {
    OUTCOME_FAILED,   // the process could not start, refused a request or passed a limit
    OUTCOME_DIVERGED, // it did not follow the tape, or it died
    OUTCOME_INTERRUPTED,
    OUTCOME_PARKED,
    OUTCOME_STOPPED, // it has come where it was sent, and can take no more requests
    OUTCOME_ENDED,   // it has come to the end of the tape
    OUTCOME_DONE,    // it has answered, and is still parked
};

// The process runs to its end or, if the image has a debugged thread, until it first parks. Each
// wait for it is cut short while the descriptor `interrupt` is readable. That may be -1.
struct replica *replica_start(const struct image *image, int interrupt, struct error *error);

// Copies a parked process, with its interrupt. That also cuts short a fork that is late, and leaves
// the original usable. An original that does not answer in a minute is killed. That, like any other
// failure to fork, gives ERROR_KILLED.
struct replica *replica_fork(struct replica *replica, struct error *error);

// Kills the process. NULL is fine.
void replica_free(struct replica *replica);

// Waits for an outcome. After any but OUTCOME_PARKED and OUTCOME_DONE, the replica can only be
// freed.
enum outcome replica_await(struct replica *replica, struct observer observer, struct error *error);

// Sends `request` with `request.size` bytes of data, and waits.
enum outcome replica_request(struct replica *replica, struct message request, const void *data,
                             struct observer observer, struct error *error);

// Changes the descriptor that interrupts waits for this replica.
void replica_set_interrupt(struct replica *replica, int interrupt);

// From now on this observer too gets each RESPONSE_CONDITION_FAILED.
void replica_watch_conditions(struct replica *replica, struct observer observer);

// Later waits are interrupted this many milliseconds from now. 0 takes the limit away.
void replica_limit_time(struct replica *replica, int64_t milliseconds);

// Says where the process last parked, stopped or ended.
struct replica_status replica_status(const struct replica *replica);

// The kernel's work for a process. Most of it is copying the shared pages that the process writes
// to.
struct upkeep {
    uint64_t faults, milliseconds;
};
struct upkeep replica_upkeep(const struct replica *replica);

// Says whether something else has ended a process that was parked.
bool replica_is_lost(const struct replica *replica);
