// Records the pthread locks and waits of addons. The engine and libc use the same functions for
// themselves, so each wrapper looks at who called it.
//
// How often an addon's allocator or hash table takes a lock depends on addresses, so those locks
// must make no events. They need none: under the baton, a lock is free at the same moments in every
// run. That stops being true once a thread waits for the lock, or takes it without the baton. From
// then on the lock is *ordered*, and each acquisition is an event.
#include "recorder/syscalls/locks.h"
#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#define FROM_ADDON() (on_tape() && modules_loaded_late(__builtin_return_address(0)))

// This is for the functions that made no events on older tapes.
#define FROM_ADDON_ON_NEW_TAPE() (FROM_ADDON() && has_native_rules())

#define ANY_LOCK(function) ((int (*)(void *))NEXT(function))
#define MUTEX                                                                                      \
    ((struct lock_kind){ANY_LOCK(pthread_mutex_lock), ANY_LOCK(pthread_mutex_trylock),             \
                        ANY_LOCK(pthread_mutex_unlock)})

#define DEADLINE const struct timespec *restrict deadline

// A lock's state is kept in a word of the lock that libc does not use, so initialising the lock
// clears it.
typedef uintptr_t __attribute__((may_alias)) lock_state;
enum { LOCK_UNSEEN, LOCK_QUIET, LOCK_ORDERED };

// Each gives NULL for a lock that is always ordered.
static lock_state *mutex_state(pthread_mutex_t *mutex)
{
    enum { ROBUST = 16, INHERITS_PRIORITY = 32, PROTECTS_PRIORITY = 64, SHARED = 128 }; // glibc's
    bool is_plain =
        !(mutex->__data.__kind & (ROBUST | INHERITS_PRIORITY | PROTECTS_PRIORITY | SHARED));
    return is_plain && has_native_rules() ? (lock_state *)&mutex->__data.__list.__next : NULL;
}

static lock_state *rwlock_state(pthread_rwlock_t *lock)
{
    return !lock->__data.__shared && has_native_rules() ? &lock->__data.__pad2 : NULL;
}

// Marks a lock as ordered. Other threads read the state under the baton, so a thread that is
// computing takes the baton first.
static void order(lock_state *state)
{
    if (!state)
        return;
    bool was_computing = self.computing && exclusive_begin(EVENT_LOCK);
    *state = LOCK_ORDERED;
    exclusive_end(was_computing);
}

// Tries to take the lock with no event. If that fails, the lock becomes ordered.
static bool take_quietly(lock_state *state, int (*try_to_take)(void *), void *lock)
{
    if (state && !self.computing && *state != LOCK_ORDERED && try_to_take(lock) == 0) {
        *state = LOCK_QUIET;
        return true;
    }
    order(state);
    return false;
}

static THREAD_LOCAL pthread_mutex_t *last_locked;

// std::condition_variable waits from inside libstdc++, but its mutex is locked inline.
static bool belongs_to_addon(pthread_mutex_t *mutex)
{
    const lock_state *state = mutex_state(mutex);
    return state ? *state == LOCK_QUIET || *state == LOCK_ORDERED : mutex == last_locked;
}

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!FROM_ADDON())
        return NEXT(pthread_mutex_lock)(mutex);
    last_locked = mutex;
    return take_quietly(mutex_state(mutex), MUTEX.try_to_take, mutex) ? 0 : lock_take(MUTEX, mutex);
}

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (!FROM_ADDON())
        return NEXT(pthread_mutex_trylock)(mutex);
    return take_quietly(mutex_state(mutex), MUTEX.try_to_take, mutex) ? 0 : lock_try(MUTEX, mutex);
}

#define TAKES_RWLOCK(function, try_to_take)                                                        \
    EXPORTED int function(pthread_rwlock_t *lock)                                                  \
    {                                                                                              \
        if (!FROM_ADDON())                                                                         \
            return NEXT(function)(lock);                                                           \
        if (take_quietly(rwlock_state(lock), ANY_LOCK(try_to_take), lock))                         \
            return 0;                                                                              \
        return lock_take((struct lock_kind){ANY_LOCK(function)}, lock);                            \
    }

TAKES_RWLOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock)
TAKES_RWLOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock)

// Defines a wrapper for a function that may give up. Where the recorded call got the lock, a replay
// takes it.
#define MAY_TAKE(state_of, take, try_to_take, function, parameters, ...)                           \
    EXPORTED int function parameters                                                               \
    {                                                                                              \
        if (!FROM_ADDON_ON_NEW_TAPE())                                                             \
            return NEXT(function)(__VA_ARGS__);                                                    \
        if (take_quietly(state_of(lock), ANY_LOCK(try_to_take), lock))                             \
            return 0;                                                                              \
        int failure = WAIT(NEXT(function)(__VA_ARGS__));                                           \
        return replaying && !failure ? OUTSIDE(NEXT(take)(lock)) : failure;                        \
    }

#define MAY_LOCK(...) MAY_TAKE(mutex_state, pthread_mutex_lock, pthread_mutex_trylock, __VA_ARGS__)
#define MAY_READ(...)                                                                              \
    MAY_TAKE(rwlock_state, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, __VA_ARGS__)
#define MAY_WRITE(...)                                                                             \
    MAY_TAKE(rwlock_state, pthread_rwlock_wrlock, pthread_rwlock_trywrlock, __VA_ARGS__)

// clang-format off
MAY_LOCK(pthread_mutex_timedlock, (pthread_mutex_t *restrict lock, DEADLINE), lock, deadline)
MAY_LOCK(pthread_mutex_clocklock, (pthread_mutex_t *restrict lock, clockid_t clock, DEADLINE), lock, clock, deadline)
MAY_READ(pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), lock)
MAY_READ(pthread_rwlock_timedrdlock, (pthread_rwlock_t *restrict lock, DEADLINE), lock, deadline)
MAY_READ(pthread_rwlock_clockrdlock, (pthread_rwlock_t *restrict lock, clockid_t clock, DEADLINE), lock, clock, deadline)
MAY_WRITE(pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), lock)
MAY_WRITE(pthread_rwlock_timedwrlock, (pthread_rwlock_t *restrict lock, DEADLINE), lock, deadline)
MAY_WRITE(pthread_rwlock_clockwrlock, (pthread_rwlock_t *restrict lock, clockid_t clock, DEADLINE), lock, clock, deadline)
// clang-format on

// The holder of a spin lock may be waiting for the baton. So each failed try yields, and only a
// thread that has the baton ever takes the lock.
EXPORTED int pthread_spin_lock(pthread_spinlock_t *lock)
{
    if (!FROM_ADDON_ON_NEW_TAPE())
        return NEXT(pthread_spin_lock)(lock);
    bool was_computing = self.computing && exclusive_begin(EVENT_LOCK);
    while (NEXT(pthread_spin_trylock)(lock) != 0)
        sched_yield();
    exclusive_end(was_computing);
    return 0;
}

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    if (!FROM_ADDON_ON_NEW_TAPE())
        return NEXT(pthread_barrier_wait)(barrier);
    return WAIT(NEXT(pthread_barrier_wait)(barrier));
}

// A thread has to wait here only if another has given up its turn inside the routine.
EXPORTED int pthread_once(pthread_once_t *control, void (*routine)(void))
{
    enum { IN_PROGRESS = 1, DONE = 2 }; // glibc's bits

    // Before glibc 2.34 a program without libpthread lacks it, and may call ours by a weak
    // reference.
    if (!NEXT(pthread_once)) {
        if (!*control) {
            *control = DONE;
            routine();
        }
        return 0;
    }
    if ((*control & IN_PROGRESS) && FROM_ADDON_ON_NEW_TAPE() && !self.computing)
        return WAIT(NEXT(pthread_once)(control, routine));
    return NEXT(pthread_once)(control, routine);
}

#define AWAIT_CONDITION(mutex, call)                                                               \
    (FROM_ADDON() || (on_tape() && belongs_to_addon(mutex))                                        \
         ? (order(mutex_state(mutex)), WAIT_WITHOUT(MUTEX, mutex, call))                           \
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

EXPORTED int sem_clockwait(sem_t *restrict semaphore, clockid_t clock, DEADLINE)
{
    if (!has_native_rules())
        return NEXT(sem_clockwait)(semaphore, clock, deadline);
    return AWAIT_SEMAPHORE(semaphore, NEXT(sem_clockwait)(semaphore, clock, deadline));
}

EXPORTED int sem_trywait(sem_t *semaphore)
{
    if (!has_native_rules())
        return NEXT(sem_trywait)(semaphore);
    return AWAIT_SEMAPHORE(semaphore, NEXT(sem_trywait)(semaphore));
}

// A replay joins too, to free the stack; the thread has made its last event by then.
static int joined(pthread_t thread, void **result, int failure)
{
    return replaying && !failure ? OUTSIDE(NEXT(pthread_join)(thread, result)) : failure;
}

#define MAY_JOIN(function, parameters, ...)                                                        \
    EXPORTED int function parameters                                                               \
    {                                                                                              \
        if (!FROM_ADDON_ON_NEW_TAPE())                                                             \
            return NEXT(function)(__VA_ARGS__);                                                    \
        return joined(thread, result, WAIT(NEXT(function)(__VA_ARGS__)));                          \
    }

// clang-format off
MAY_JOIN(pthread_tryjoin_np, (pthread_t thread, void **result), thread, result)
MAY_JOIN(pthread_timedjoin_np, (pthread_t thread, void **result, const struct timespec *deadline), thread, result, deadline)
// clang-format on

// The engine joins its threads outside.
EXPORTED int pthread_join(pthread_t thread, void **result)
{
    if (!on_tape())
        return NEXT(pthread_join)(thread, result);
    return joined(thread, result, WAIT(NEXT(pthread_join)(thread, result)));
}
