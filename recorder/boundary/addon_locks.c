// The pthread locks and waits of addons. The engine and libc use the same functions for themselves,
// so the caller decides.
#include "recorder/boundary/locks.h"
#include "recorder/boundary/modules.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#define FROM_ADDON() (on_tape() && loaded_late(__builtin_return_address(0)))
#define FROM_ADDON_UNDER_NATIVE_RULES() (FROM_ADDON() && has_native_rules())

#define ANY_LOCK(function) ((int (*)(void *))NEXT(function))
#define MUTEX                                                                                      \
    ((struct lock_kind){ANY_LOCK(pthread_mutex_lock), ANY_LOCK(pthread_mutex_trylock),             \
                        ANY_LOCK(pthread_mutex_unlock)})

// An addon's allocator takes its mutexes as often as its addresses make it, so those must make no
// events. They need none: under the baton, a mutex is free at the same moments in every run. That
// ends once a thread waits for it or takes it without the baton, and from then on it is *ordered*.
//
// The state is kept in the mutex, and so is cleared with it, in a field that only robust ones use.
enum mutex_state { MUTEX_UNSEEN, MUTEX_QUIET, MUTEX_ORDERED };

static bool has_state(const pthread_mutex_t *mutex)
{
    enum { ROBUST = 16, INHERITS_PRIORITY = 32, PROTECTS_PRIORITY = 64, SHARED = 128 }; // glibc's
    return !(mutex->__data.__kind & (ROBUST | INHERITS_PRIORITY | PROTECTS_PRIORITY | SHARED)) &&
           has_native_rules();
}

static enum mutex_state state_of(const pthread_mutex_t *mutex)
{
    return (enum mutex_state)(uintptr_t)mutex->__data.__list.__next;
}

static void set_state(pthread_mutex_t *mutex, enum mutex_state state)
{
    mutex->__data.__list.__next = (void *)(uintptr_t)state;
}

// Others read the state under the baton, so a thread that is computing takes that first.
static void order_mutex(pthread_mutex_t *mutex)
{
    if (!has_state(mutex))
        return;
    bool was_computing = self.computing && exclusive_begin(EVENT_LOCK);
    set_state(mutex, MUTEX_ORDERED);
    exclusive_end(was_computing);
}

// If it fails, the mutex is ordered.
static bool take_quietly(pthread_mutex_t *mutex)
{
    if (!self.computing && has_state(mutex) && state_of(mutex) != MUTEX_ORDERED &&
        NEXT(pthread_mutex_trylock)(mutex) == 0) {
        set_state(mutex, MUTEX_QUIET);
        return true;
    }
    order_mutex(mutex);
    return false;
}

static THREAD_LOCAL pthread_mutex_t *last_locked;

// std::condition_variable waits from inside libstdc++, but its mutex is locked inline.
static bool belongs_to_addon(const pthread_mutex_t *mutex)
{
    return on_tape() && (has_state(mutex) ? state_of(mutex) != MUTEX_UNSEEN : mutex == last_locked);
}

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!FROM_ADDON())
        return NEXT(pthread_mutex_lock)(mutex);
    last_locked = mutex;
    return take_quietly(mutex) ? 0 : lock_take(MUTEX, mutex);
}

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (!FROM_ADDON())
        return NEXT(pthread_mutex_trylock)(mutex);
    return take_quietly(mutex) ? 0 : lock_try(MUTEX, mutex);
}

#define TAKES_RWLOCK(function)                                                                     \
    EXPORTED int function(pthread_rwlock_t *lock)                                                  \
    {                                                                                              \
        return FROM_ADDON() ? lock_take((struct lock_kind){ANY_LOCK(function)}, lock)              \
                            : NEXT(function)(lock);                                                \
    }

TAKES_RWLOCK(pthread_rwlock_rdlock)
TAKES_RWLOCK(pthread_rwlock_wrlock)

EXPORTED int pthread_spin_lock(pthread_spinlock_t *lock)
{
    if (!FROM_ADDON_UNDER_NATIVE_RULES())
        return NEXT(pthread_spin_lock)(lock);
    return lock_take(
        (struct lock_kind){ANY_LOCK(pthread_spin_lock), ANY_LOCK(pthread_spin_trylock)},
        (void *)lock);
}

static int took_lock(int (*take)(void *), void *lock, int failure)
{
    if (replaying && !failure)
        OUTSIDE(take(lock));
    return failure;
}

// `function` may give up. Where it did not, a replay takes the lock with `take`.
#define MAY_TAKE(take, function, parameters, ...)                                                  \
    EXPORTED int function parameters                                                               \
    {                                                                                              \
        if (!FROM_ADDON_UNDER_NATIVE_RULES())                                                      \
            return NEXT(function)(__VA_ARGS__);                                                    \
        return took_lock(ANY_LOCK(take), (void *)lock, WAIT(NEXT(function)(__VA_ARGS__)));         \
    }

#define DEADLINE const struct timespec *restrict deadline

#define AWAIT_MUTEX(mutex, call)                                                                   \
    (FROM_ADDON_UNDER_NATIVE_RULES()                                                               \
         ? (order_mutex(mutex), took_lock(ANY_LOCK(pthread_mutex_lock), mutex, WAIT(call)))        \
         : (call))

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *restrict mutex, DEADLINE)
{
    return AWAIT_MUTEX(mutex, NEXT(pthread_mutex_timedlock)(mutex, deadline));
}

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *restrict mutex, clockid_t clock, DEADLINE)
{
    return AWAIT_MUTEX(mutex, NEXT(pthread_mutex_clocklock)(mutex, clock, deadline));
}

// clang-format off
MAY_TAKE(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), lock)
MAY_TAKE(pthread_rwlock_rdlock, pthread_rwlock_timedrdlock, (pthread_rwlock_t *restrict lock, DEADLINE), lock, deadline)
MAY_TAKE(pthread_rwlock_rdlock, pthread_rwlock_clockrdlock, (pthread_rwlock_t *restrict lock, clockid_t clock, DEADLINE), lock, clock, deadline)
MAY_TAKE(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), lock)
MAY_TAKE(pthread_rwlock_wrlock, pthread_rwlock_timedwrlock, (pthread_rwlock_t *restrict lock, DEADLINE), lock, deadline)
MAY_TAKE(pthread_rwlock_wrlock, pthread_rwlock_clockwrlock, (pthread_rwlock_t *restrict lock, clockid_t clock, DEADLINE), lock, clock, deadline)
MAY_TAKE(pthread_spin_lock, pthread_spin_trylock, (pthread_spinlock_t *lock), lock)
// clang-format on

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    if (!FROM_ADDON_UNDER_NATIVE_RULES())
        return NEXT(pthread_barrier_wait)(barrier);
    return WAIT(NEXT(pthread_barrier_wait)(barrier));
}

// A thread has to wait here only if another has given up its turn inside the routine.
EXPORTED int pthread_once(pthread_once_t *control, void (*routine)(void))
{
    enum { IN_PROGRESS = 1 }; // glibc's bit for it
    if ((*control & IN_PROGRESS) && FROM_ADDON_UNDER_NATIVE_RULES() && !self.computing)
        return WAIT(NEXT(pthread_once)(control, routine));
    return NEXT(pthread_once)(control, routine);
}

#define AWAIT_CONDITION(mutex, call)                                                               \
    (FROM_ADDON() || belongs_to_addon(mutex)                                                       \
         ? (order_mutex(mutex), WAIT_WITHOUT(MUTEX, mutex, call))                                  \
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
        if (!FROM_ADDON_UNDER_NATIVE_RULES())                                                      \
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
