// A replay process, as reprise sees it. Nothing that it says is trusted. Each is for one thread at
// a time, and all die with the thread that started the first.
#pragma once

#include "replayer/process/image.h"
#include "replayer/process/process_table.h"

struct replica;

// Takes a report that does not end a wait. It has been checked (reports.h), and `data` is
// followed by a NUL.
typedef void response_handler(void *context, struct message response, const void *data);

struct observer {
    response_handler *handle; // or NULL
    void *context;
};

enum outcome {
    OUTCOME_FAILED,      // it could not be started, or has passed a limit; the error says why
    OUTCOME_DIVERGED,    // or died; the error says where, or how
    OUTCOME_INTERRUPTED, // the error says so
    OUTCOME_PARKED,
    OUTCOME_STOPPED,
    OUTCOME_ENDED,
    OUTCOME_DONE,
};

// Any wait is cut short while `interrupt` is readable. It may be -1. The process then runs to the
// end, or with a debugging image, until it parks.
struct replica *replica_start(const struct image *image, int interrupt, struct error *error);

// A copy of a parked process.
struct replica *replica_fork(struct replica *replica, struct error *error);

// Ends the process. NULL is fine.
void replica_free(struct replica *replica);

// Waits for the process to park, stop, end or be done. After any but the first and the last, it can
// only be freed.
enum outcome replica_await(struct replica *replica, struct observer observer, struct error *error);

// Sends `order` with `order.size` bytes of data, and waits.
enum outcome replica_request(struct replica *replica, struct message request, const void *data,
                             struct observer observer, struct error *error);

// Changes what interrupts it, and its later copies.
void replica_heed(struct replica *replica, int interrupt);

// Later waits are interrupted this many milliseconds from now. 0 takes the limit away.
void replica_limit_time(struct replica *replica, int64_t milliseconds);

// Where it last parked, stopped or ended.
struct replica_status replica_status(const struct replica *replica);

struct upkeep replica_upkeep(const struct replica *replica);

// Whether something else has ended a process that was parked.
bool replica_is_lost(const struct replica *replica);
