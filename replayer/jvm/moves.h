// Finds where a move in a JVM ends, by scanning its history.
#pragma once

#include "replayer/jvm/history.h"

typedef ARRAY(uint64_t) key_list;

enum step_depth { STEP_INTO, STEP_OVER, STEP_OUT, NO_STEP }; // as in JDWP

// Where a thread is, and the keys at which it may go on.
struct footing {
    struct sighting here; // its depth is 0 if the thread has no frames
    key_list keys;
};

// Thread 0 is the one that is running. It spoils the copy.
bool find_footing(struct replica *copy, int thread, struct footing *footing, struct error *error);

struct search {
    struct jvm_point from;
    bool backwards;
    key_list keys; // besides the step's
    enum step_depth step;
    struct footing footing; // where the step began

    // `is_step` says whether the step would end at this sighting. Gives whether the move does.
    bool (*stops)(void *context, const struct sighting *sighting, const char *class, bool is_step);
    void *context;
};

// `found->point.event` is 0 if the move runs off an end.
bool search_history(struct history *history, const struct search *search, struct sighting *found,
                    bool *is_step, char **class, struct error *error);
