// Every process hides the agent from its own environment, and puts it into that of each program
// that it starts, even a cleared one. libc's execve is patched rather than interposed, because
// execvp, posix_spawn, system and popen all reach it directly.
#include "recorder/agent/recording.h"
#include "recorder/boundary/modules.h"
#include "recorder/preload.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

// posix_spawn runs this on a stack of 32 KB.
enum { ROOM_ON_STACK = 8 << 10 };

// The agent's path stops working when the launcher ends, or for another user.
static bool should_preload(const char *path, char *const *environment)
{
    if (has_agent(environment) || kernel_call(SYS_access, agent_path(), R_OK) != 0 ||
        kernel_call(SYS_access, path, X_OK) != 0)
        return false;
    bool tolerates = tolerates_agent(path);
    if (!tolerates && strcmp(basename(path), "node") == 0)
        report_foreign_node(path);
    return tolerates;
}

static int execute(const char *path, char *const *argv, char *const *environment)
{
    if (on_tape())
        tape_abandon("it replaced itself with another program");
    void *on_stack[ROOM_ON_STACK / sizeof(void *)];
    size_t size = preload_room(environment, agent_path());
    long mapped = 0;
    if (should_preload(path, environment)) {
        if (size > sizeof on_stack)
            mapped = kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (!kernel_failed(mapped))
            environment =
                add_preload(environment, agent_path(), mapped ? (void *)mapped : on_stack);
    }
    long failure = kernel_call(SYS_execve, path, argv, environment);
    if (mapped > 0)
        kernel_call(SYS_munmap, mapped, size);
    errno = (int)-failure;
    return -1;
}

bool follow_exec(void)
{
    uint8_t jump[FAR_JUMP_SIZE];
    write_far_jump(jump, execute);
    void *in_libc = libc_function("execve");
    return in_libc && patch_code(in_libc, jump, sizeof jump);
}
