// The pthread locks and waits of addons. The engine and libc use the same functions for themselves,
// so the caller decides.
#include "recorder/boundary/locks.h"
#include "recorder/boundary/modules.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#define FROM_ADDON() (on_tape() && loaded_late(__builtin_return_address(0)))

#define ANY_LOCK(function) ((int (*)(void *))NEXT(function))
#define MUTEX                                                                                      \
    ((struct lock_kind){ANY_LOCK(pthread_mutex_lock), ANY_LOCK(pthread_mutex_trylock),             \
                        ANY_LOCK(pthread_mutex_unlock)})

// std::condition_variable waits from inside libstdc++, but its mutex is locked inline.
static THREAD_LOCAL pthread_mutex_t *last_locked;

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return FROM_ADDON() ? lock_take(MUTEX, last_locked = mutex) : NEXT(pthread_mutex_lock)(mutex);
}

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return FROM_ADDON() ? lock_try(MUTEX, mutex) : NEXT(pthread_mutex_trylock)(mutex);
}

#define TAKES_RWLOCK(function)                                                                     \
    EXPORTED int function(pthread_rwlock_t *lock)                                                  \
    {                                                                                              \
        return FROM_ADDON() ? lock_take((struct lock_kind){ANY_LOCK(function)}, lock)              \
                            : NEXT(function)(lock);                                                \
    }

TAKES_RWLOCK(pthread_rwlock_rdlock)
TAKES_RWLOCK(pthread_rwlock_wrlock)

#define AWAIT_CONDITION(mutex, call)                                                               \
    (FROM_ADDON() || (on_tape() && (mutex) == last_locked) ? WAIT_WITHOUT(MUTEX, mutex, call)      \
                                                           : (call))

EXPORTED int pthread_cond_wait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex)
{
    return AWAIT_CONDITION(mutex, NEXT(pthread_cond_wait)(condition, mutex));
}

EXPORTED int pthread_cond_timedwait(pthread_cond_t *restrict condition,
                                    pthread_mutex_t *restrict mutex,
                                    const struct timespec *restrict deadline)
{
    return AWAIT_CONDITION(mutex, NEXT(pthread_cond_timedwait)(condition, mutex, deadline));
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *restrict condition,
                                    pthread_mutex_t *restrict mutex, clockid_t clock,
                                    const struct timespec *restrict deadline)
{
    return AWAIT_CONDITION(mutex, NEXT(pthread_cond_clockwait)(condition, mutex, clock, deadline));
}

static int took_semaphore(sem_t *semaphore, int failure)
{
    if (failure)
        errno = failure;
    else if (replaying)
        NEXT(sem_trywait)(semaphore);
    return failure ? -1 : 0;
}

#define AWAIT_SEMAPHORE(semaphore, call)                                                           \
    (FROM_ADDON() ? took_semaphore(semaphore, WAIT((call) ? errno : 0)) : (call))

EXPORTED int sem_wait(sem_t *semaphore)
{
    return AWAIT_SEMAPHORE(semaphore, NEXT(sem_wait)(semaphore));
}

EXPORTED int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict deadline)
{
    return AWAIT_SEMAPHORE(semaphore, NEXT(sem_timedwait)(semaphore, deadline));
}

// The engine joins its threads outside. A replay joins too, to free the stack; the thread has made
// its last event by then.
EXPORTED int pthread_join(pthread_t thread, void **result)
{
    if (!on_tape())
        return NEXT(pthread_join)(thread, result);
    int failure = WAIT(NEXT(pthread_join)(thread, result));
    return replaying && !failure ? OUTSIDE(NEXT(pthread_join)(thread, result)) : failure;
}
