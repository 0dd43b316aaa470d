// Orders to a replay process, by the answer that is expected of it.
#pragma once

#include "replayer/process/replica.h"

// For an outcome that was not the expected one. Always false.
bool replica_fail_unexpected(enum outcome outcome, struct error *error);

enum outcome replica_send(struct replica *replica, struct message request, struct error *error);
bool replica_park(struct replica *replica, struct message request, struct error *error);

// Waits until it is done, has stopped or has ended.
bool replica_run(struct replica *replica, struct message request, const void *data,
                 struct observer observer, struct error *error);

// The same, keeping the last report of one type, which has `size` bytes.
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
