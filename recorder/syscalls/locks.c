#include "recorder/syscalls/locks.h"

#include <errno.h>

// In a replay the lock is free once the turn has come. A recording keeps the baton when there is no
// wait, since handing it over costs more than most locks.
int lock_take(struct lock_kind kind, void *lock)
{
    if (!needs_order())
        return kind.take(lock);
    if (replaying) {
        tape_turn(EVENT_LOCK);
        return kind.take(lock);
    }
    int failure = kind.try_to_take ? kind.try_to_take(lock) : 1;
    if (failure && failure != EOWNERDEAD) { // with that error, the lock has been taken
        tape_yield();
        failure = OUTSIDE(kind.take(lock));
    }
    tape_turn(EVENT_LOCK);
    return failure;
}

static int end_with_result(enum event_kind kind, int result)
{
    tape_begin(kind);
    result = (int)tape_integer(result);
    tape_end();
    return result;
}

int lock_try(struct lock_kind kind, void *lock)
{
    if (!needs_order())
        return kind.try_to_take(lock);
    int failure = end_with_result(EVENT_LOCK, replaying ? 0 : kind.try_to_take(lock));
    if (replaying && !failure)
        kind.take(lock);
    return failure;
}

int lock_end_wait(int result)
{
    return end_with_result(EVENT_WAIT, result);
}
