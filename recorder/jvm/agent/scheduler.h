// Chooses at which checks (ticks.h) a recorded thread loses its turn, and to which other. The tape
// shows only the effects, so a replay has no scheduler.
#pragma once

#include "recorder/jvm/agent/ticks.h"

#include <pthread.h>

// All but one of these are called with the baton.
struct scheduler {
    // At a check. If the first says so, the second lets others run. The third is called once the
    // thread has the baton again, and sets the periods that it goes on with.
    bool (*wants_switch)(enum countdown countdown);
    void (*give_way)(uint64_t site); // which stands for the bytecode
    void (*resume)(int periods[COUNTDOWNS]);

    // The rest may be NULL. The thread is about to wait, on a condition or for ever; and has woken.
    void (*before_wait)(const pthread_cond_t *condition);
    void (*after_wait)(void);

    // It signals a condition, or it starts a thread. That one calls the third, without the baton.
    void (*note_signal)(const pthread_cond_t *condition);
    void (*note_start)(void);
    void (*note_arrival)(void);
};

extern const struct scheduler *scheduler; // or NULL
