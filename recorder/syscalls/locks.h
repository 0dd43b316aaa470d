// Makes events of the locks and waits between program threads, whichever library they come through.
// An acquisition is recorded while the lock is held, so the tape has their order. Releases need no
// event: a replay runs on past them before it moves to the next event.
#pragma once

#include "recorder/syscalls/threads.h"

// The real functions of one kind of lock. Each gives 0 or an error, or else nothing at all.
struct lock_kind {
    int (*take)(void *lock);
    int (*try_to_take)(void *lock); // or NULL
    int (*release)(void *lock);
};

int lock_take(struct lock_kind kind, void *lock);
int lock_try(struct lock_kind kind, void *lock);

int lock_end_wait(int result);

// Records a wait. It makes the real call, which a replay skips.
#define WAIT(call)                                                                                 \
    ({                                                                                             \
        tape_yield();                                                                              \
        lock_end_wait(replaying ? 0 : OUTSIDE(call));                                              \
    })

// Does the same for a call that releases `mutex` while it waits.
#define WAIT_WITHOUT(kind, mutex, call)                                                            \
    ({                                                                                             \
        if (replaying)                                                                             \
            (kind).release(mutex);                                                                 \
        int waited_ = WAIT(call);                                                                  \
        if (replaying)                                                                             \
            OUTSIDE((kind).take(mutex));                                                           \
        waited_;                                                                                   \
    })
