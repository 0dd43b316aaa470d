// Makes an event of all that program threads do to each other through libuv, which Node's own locks
// go through too. An acquisition is recorded while the lock is held, so the tape has their order.
// Releases need no event: a replay runs on past them before it moves to the next event.
#include "recorder/boundary/threads.h"
#include "recorder/node/hooks.h"

NODE_FUNCTION(void, uv_mutex_unlock, void *);
NODE_FUNCTION(int, uv_sem_trywait, void *);

// In a replay the lock is free once the turn has come.
static void acquire(void (*take)(void *), void *lock)
{
    if (!needs_order()) {
        take(lock);
    } else if (replaying) {
        tape_turn(EVENT_LOCK);
        take(lock);
    } else {
        tape_yield();
        outside_enter();
        take(lock);
        outside_leave();
        tape_turn(EVENT_LOCK);
    }
}

static int end_of_wait(enum event_kind kind, int result)
{
    tape_begin(kind);
    result = (int)tape_integer(result);
    tape_end();
    return result;
}

// Makes the real call, which a replay skips.
#define WAIT(call)                                                                                 \
    ({                                                                                             \
        tape_yield();                                                                              \
        end_of_wait(EVENT_WAIT, replaying ? 0 : OUTSIDE(call));                                    \
    })

static int (*real_uv_mutex_trylock)(void *);

// Keeps the baton when there is no wait, since handing it over costs more than most locks.
NODE_HOOK(void, uv_mutex_lock, void *mutex)
{
    if (!replaying && needs_order() && real_uv_mutex_trylock(mutex) == 0)
        tape_turn(EVENT_LOCK);
    else
        acquire(real_uv_mutex_lock, mutex);
}

NODE_HOOK(int, uv_mutex_trylock, void *mutex)
{
    if (!needs_order())
        return real_uv_mutex_trylock(mutex);
    int failure = end_of_wait(EVENT_LOCK, replaying ? 0 : real_uv_mutex_trylock(mutex));
    if (replaying && !failure)
        real_uv_mutex_lock(mutex);
    return failure;
}

NODE_HOOK(void, uv_rwlock_rdlock, void *lock)
{
    acquire(real_uv_rwlock_rdlock, lock);
}

NODE_HOOK(void, uv_rwlock_wrlock, void *lock)
{
    acquire(real_uv_rwlock_wrlock, lock);
}

static int wait_on(int (*wait)(void *, void *, uint64_t), void *condition, void *mutex,
                   uint64_t timeout)
{
    if (!on_tape())
        return wait(condition, mutex, timeout);
    if (replaying)
        uv_mutex_unlock(mutex);
    int result = WAIT(wait(condition, mutex, timeout));
    if (replaying)
        real_uv_mutex_lock(mutex);
    return result;
}

NODE_HOOK(int, uv_cond_timedwait, void *condition, void *mutex, uint64_t timeout)
{
    return wait_on(real_uv_cond_timedwait, condition, mutex, timeout);
}

// It has no timeout and no result. The extra argument does no harm in this ABI.
NODE_HOOK(int, uv_cond_wait, void *condition, void *mutex, uint64_t unused)
{
    return wait_on(real_uv_cond_wait, condition, mutex, unused);
}

NODE_HOOK(void, uv_sem_wait, void *semaphore)
{
    if (!on_tape()) {
        real_uv_sem_wait(semaphore);
        return;
    }
    WAIT((real_uv_sem_wait(semaphore), 0));
    if (replaying)
        uv_sem_trywait(semaphore);
}

// A replay joins too, to free the stack. The thread has made its last event by then.
NODE_HOOK(int, uv_thread_join, void *thread)
{
    if (!on_tape())
        return real_uv_thread_join(thread);
    int failure = WAIT(real_uv_thread_join(thread));
    return replaying && !failure ? OUTSIDE(real_uv_thread_join(thread)) : failure;
}

// The baton decides who is first.
NODE_HOOK(void, uv_once, void *guard, void (*routine)(void))
{
    bool was_computing = exclusive_begin(EVENT_LOCK);
    real_uv_once(guard, routine);
    exclusive_end(was_computing);
}

// It sets a flag that the loop reads without a lock.
NODE_HOOK(int, uv_async_send, void *handle)
{
    bool was_computing = exclusive_begin(EVENT_WAKE);
    int failure = real_uv_async_send(handle);
    exclusive_end(was_computing);
    return failure;
}

#define COMPUTES(name)                                                                             \
    NODE_HOOK(void, name, void *job)                                                               \
    {                                                                                              \
        bool began = computing_begin();                                                            \
        real_##name(job);                                                                          \
        computing_end(began);                                                                      \
    }

COMPUTES(uv_fs_work)
COMPUTES(uv_queued_work)
