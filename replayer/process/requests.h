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
    enum response_type type;
    void *data;
    size_t size;
    bool given;
    uint64_t a, b;
};

bool replica_ask(struct replica *replica, struct message request, const void *data,
                 struct answer *answer, struct error *error);
void replica_take_answer(void *answer, struct message response,
                         const void *data); // a response_handler

// Evaluates `attempt` again, a few times, while it is false and processes turn out to be killed.
#define DESPITE_LOSSES(attempt)                                                                    \
    ({                                                                                             \
        bool succeeded_ = false, lost_ = true;                                                     \
        for (int left_ = 5; !succeeded_ && lost_ && left_; left_--) {                              \
            unsigned before_ = replica_losses();                                                   \
            succeeded_ = (attempt);                                                                \
            lost_ = replica_losses() != before_;                                                   \
        }                                                                                          \
        succeeded_;                                                                                \
    })
