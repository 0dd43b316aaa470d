// Orders to a replay process, by the answer that is expected of it.
#pragma once

#include "replayer/process/replica.h"

// For an outcome that was not the expected one. Always false.
bool fail_unexpected(enum outcome outcome, struct error *error);

enum outcome send_off(struct replica *replica, struct message order, struct error *error);
bool park_by(struct replica *replica, struct message order, struct error *error);

// Waits until it is done, has stopped or has ended.
bool run_errand(struct replica *replica, struct message order, const void *data,
                struct observer observer, struct error *error);

// The same, keeping the last report of one type, which has `size` bytes.
struct answer {
    enum report type;
    void *data;
    size_t size;
    bool given;
    uint64_t a, b;
};

bool ask(struct replica *replica, struct message order, const void *data, struct answer *answer,
         struct error *error);
void take_answer(void *answer, struct message report, const void *data); // a report_handler

// Evaluates `attempt` again, a few times, while it is false and processes turn out to be killed.
#define RETRY_IF_KILLED(error, attempt)                                                                  \
    ({                                                                                             \
        bool succeeded_ = false, lost_ = true;                                                     \
        for (int left_ = 5; !succeeded_ && lost_ && left_; left_--) {                              \
            unsigned before_ = replica_losses();                                                   \
            succeeded_ = (attempt);                                                                \
            lost_ = replica_losses() != before_;                                                   \
        }                                                                                          \
        succeeded_;                                                                                \
    })
