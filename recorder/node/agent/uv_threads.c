// Makes an event of all that program threads do to each other through libuv, which Node's own locks
// go through too.
#include "recorder/node/agent/hooks.h"
#include "recorder/node/agent/live_debuggers.h"
#include "recorder/node/versions/bundled.h"
#include "recorder/syscalls/chaos.h"
#include "recorder/syscalls/locks.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/threads.h"

NODE_FUNCTION(int, uv_sem_trywait, void *);

static int (*real_uv_mutex_trylock)(void *), (*real_uv_mutex_unlock)(void *);
#define UV_MUTEX                                                                                   \
    ((struct lock_kind){real_uv_mutex_lock, real_uv_mutex_trylock, real_uv_mutex_unlock})

// Node reads what a mutex guards without taking it, so a thread that holds one stops computing and
// keeps the baton.
static THREAD_LOCAL void *exclusive_for;

NODE_HOOK(int, uv_mutex_lock, void *mutex)
{
    if (needs_order() && self.computing && !exclusive_for) {
        self.computing = false;
        exclusive_for = mutex;
    }
    return lock_take(UV_MUTEX, mutex);
}

NODE_HOOK(int, uv_mutex_unlock, void *mutex)
{
    real_uv_mutex_unlock(mutex);
    if (mutex == exclusive_for) {
        exclusive_for = NULL;
        exclusive_end(true);
    }
    return 0;
}

NODE_HOOK(int, uv_mutex_trylock, void *mutex)
{
    return lock_try(UV_MUTEX, mutex);
}

NODE_HOOK(int, uv_rwlock_rdlock, void *lock)
{
    return lock_take((struct lock_kind){.take = real_uv_rwlock_rdlock}, lock);
}

NODE_HOOK(int, uv_rwlock_wrlock, void *lock)
{
    return lock_take((struct lock_kind){.take = real_uv_rwlock_wrlock}, lock);
}

NODE_HOOK(int, uv_cond_timedwait, void *condition, void *mutex, uint64_t timeout)
{
    if (!on_tape())
        return real_uv_cond_timedwait(condition, mutex, timeout);
    return WAIT_WITHOUT(UV_MUTEX, mutex, real_uv_cond_timedwait(condition, mutex, timeout));
}

NODE_HOOK(void, uv_cond_wait, void *condition, void *mutex)
{
    if (on_tape())
        WAIT_WITHOUT(UV_MUTEX, mutex, (real_uv_cond_wait(condition, mutex), 0));
    else
        real_uv_cond_wait(condition, mutex);
}

NODE_HOOK(void, uv_sem_wait, void *semaphore)
{
    if (!on_tape()) {
        do
            real_uv_sem_wait(semaphore);
        while (live_debuggers_take_signal(semaphore));
        return;
    }
    WAIT((real_uv_sem_wait(semaphore), 0));
    if (replaying)
        uv_sem_trywait(semaphore);
}

// The baton decides which thread runs the routine.
NODE_HOOK(void, uv_once, void *guard, void (*routine)(void))
{
    bool was_computing = exclusive_begin(EVENT_LOCK);
    real_uv_once(guard, routine);
    exclusive_end(was_computing);
}

// This needs the baton, since it sets a flag that the loop reads without a lock.
NODE_HOOK(int, uv_async_send, void *handle)
{
    bool was_computing = exclusive_begin(EVENT_WAKE);
    int failure = real_uv_async_send(handle);
    exclusive_end(was_computing);
    return failure;
}

static void compute(void (*run)(void *), void *job)
{
    thread_origin = (struct origin){0}; // whoever started the pool did not ask for this job
    bool began = computing_begin();
    if (began && chaos)
        chaos->before_job();
    run(job);
    computing_end(began);
}

NODE_HOOK(void, uv_fs_work, void *job)
{
    compute(real_uv_fs_work, job);
}

// An addon's job keeps the baton.
NODE_HOOK(void, uv_queued_work, void **job)
{
    thread_origin = (struct origin){0};
    if (modules_loaded_late(job[WORK_CALLBACK]))
        real_uv_queued_work(job);
    else
        compute((void (*)(void *))real_uv_queued_work, job);
}
