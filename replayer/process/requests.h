// Ways to send a request to a replay process. They differ in the outcome that they expect.
#pragma once

#include "replayer/process/replica.h"

// Makes the error for an outcome that the caller did not expect, and returns false.
bool replica_fail_unexpected(enum outcome outcome, struct error *error);

// These send a request that has no data. The second fails unless the process parks.
enum outcome replica_send(struct replica *replica, struct message request, struct error *error);
bool replica_park(struct replica *replica, struct message request, struct error *error);

// Fails unless the process is done, has stopped or has ended.
bool replica_run(struct replica *replica, struct message request, const void *data,
                 struct observer observer, struct error *error);

// replica_ask() is like replica_run(), but keeps the last response of `type`, and `size` bytes of
// its data.
struct answer {
    uint32_t type;
    void *data;
    size_t size;
    bool given;
    struct message response;
};

bool replica_ask(struct replica *replica, struct message request, const void *data,
                 struct answer *answer, struct error *error);
void replica_take_answer(void *answer, struct message response,
                         const void *data); // a response_handler

// Evaluates `attempt` again, a few times, while it is false with ERROR_KILLED in `*error`.
#define RETRY_IF_KILLED(error, attempt)                                                            \
    ({                                                                                             \
        bool succeeded_;                                                                           \
        int tries_left_ = 5;                                                                       \
        do                                                                                         \
            succeeded_ = (attempt);                                                                \
        while (!succeeded_ && (error)->code == ERROR_KILLED && --tries_left_);                     \
        succeeded_;                                                                                \
    })
