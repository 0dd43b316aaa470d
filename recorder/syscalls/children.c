// Records the start of other processes. A replay starts none. It gets the recorded pid, and all
// that the child wrote arrives through the parent's recorded reads.
#include "recorder/syscalls/libc.h"
#include "recorder/syscalls/threads.h"

#include <spawn.h>
#include <unistd.h>

// Older tapes have the whole call as one event. Only a replay comes here.
static pid_t fork_from_old_tape(void)
{
    tape_begin(EVENT_FORK);
    pid_t child = (pid_t)tape_integer(0);
    errno = (int)tape_integer(0);
    tape_end();
    return child;
}

// An addon's pthread_atfork handlers take its locks, so they run under the baton, and in a replay
// too. The system call is trapped (clones.c).
EXPORTED pid_t fork(void)
{
    if (on_tape() && !has_native_rules())
        return fork_from_old_tape();
    bool was_computing = exclusive_begin(EVENT_LOCK);
    pid_t child = NEXT(fork)();
    exclusive_end(was_computing && child != 0);
    return child;
}

#define SPAWNS(function)                                                                           \
    EXPORTED int function(pid_t *restrict child, const char *restrict path,                        \
                          const posix_spawn_file_actions_t *restrict actions,                      \
                          const posix_spawnattr_t *restrict attributes,                            \
                          char *const argv[restrict], char *const environment[restrict])           \
    {                                                                                              \
        UNLESS_ON_TAPE(function, child, path, actions, attributes, argv, environment);             \
        int failure =                                                                              \
            (int)LIBC_CALL(function, child, path, actions, attributes, argv, environment);         \
        if (!failure && child)                                                                     \
            *child = (pid_t)tape_integer(*child);                                                  \
        tape_end();                                                                                \
        return failure;                                                                            \
    }

SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)
