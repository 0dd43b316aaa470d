// What the handles of a history share.
#pragma once

#include "replayer/jvm/search/history.h"

#include <pthread.h>

enum { LEG_MS = 100, NEAR_MS = 20 };

struct checkpoint {
    struct replica *replica;
    uint64_t event;
    int64_t ms; // about how long a replay takes to come here
};

struct past {
    uint64_t start;
    int process;
    struct tending tending; // has no nudge unless there is a tender
    pthread_t tender;
    int closing; // an eventfd

    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    int users;
    ARRAY(struct checkpoint) checkpoints; // in order
    size_t most_checkpoints;
    struct jvm_point present;
    unsigned moves;
    uint64_t passed; // the first pass's event; END_OF_TIME unless one is under way
    struct buffer news;
    char *trouble;
};

struct history {
    struct past *past;
    int interrupt;
    unsigned moves_seen;
    size_t news_taken;
    _Atomic uint64_t progress;
};

// A copy of the last checkpoint up to `event`. Its replica is NULL on failure.
struct checkpoint runner_for(struct past *past, uint64_t event, int interrupt, struct error *error);

// Gives it an order to run, and keeps a checkpoint where it parks.
bool run_leg(struct past *past, struct checkpoint *runner, struct message request,
             struct observer observer, struct error *error);

// With the lock held.
int64_t present_ms(const struct past *past);
void thin_out(struct past *past);
