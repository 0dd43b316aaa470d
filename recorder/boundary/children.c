// Starting other processes. A replay starts none: it is given the recorded id, and all that the
// child said arrives through the parent's reads.
#include "recorder/boundary/clones.h"
#include "recorder/boundary/library.h"
#include "recorder/boundary/modules.h"

#include <spawn.h>
#include <unistd.h>

EXPORTED pid_t fork(void)
{
    if (!on_tape())
        return NEXT(fork)();
    pid_t child = replaying ? -1 : OUTSIDE(NEXT(fork)());
    if (child == 0) { // the kernel has turned trapping off here
        self.in_program = false;
        return 0;
    }
    int failure = child < 0 ? errno : 0;
    if (loaded_late(__builtin_return_address(0)))
        clone_warn_of_shared_memory();
    tape_begin(EVENT_FORK);
    child = (pid_t)tape_integer(child);
    errno = (int)tape_integer(failure);
    tape_end();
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
            (int)LIBRARY_CALL(function, child, path, actions, attributes, argv, environment);      \
        if (!failure && child)                                                                     \
            *child = (pid_t)tape_integer(*child);                                                  \
        tape_end();                                                                                \
        return failure;                                                                            \
    }

SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)
