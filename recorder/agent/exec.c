// Passes the agent on to child programs. Every process hides the agent from its own environment,
// and adds it to that of each program that it starts, even a cleared one.
//
// libc's execve is patched rather than interposed, because execvp, posix_spawn, system and popen
// all call it directly.
#include "recorder/agent/recording.h"
#include "recorder/agent/runtime.h"
#include "recorder/launcher/relay.h"
#include "recorder/preload.h"
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

// posix_spawn runs this on a stack of 32 KB.
enum { ROOM_ON_STACK = 8 << 10 };

static const char *relay_path; // NULL if the agent itself was preloaded

// A static program hands the agent on to one that is built with ASan, which would refuse to start.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

static int note_relay(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size, (void)context;
    if (relay_is_path(module->dlpi_name, strlen(module->dlpi_name)))
        relay_path = module->dlpi_name;
    return relay_path != NULL;
}

const char *exec_preloaded_path(void)
{
    return relay_path ?: agent_path();
}

// Gives the library to preload, or NULL for none. The agent's path stops working when the launcher
// ends, or for another user. The job may also have removed the relay, or hidden it in a sandbox.
static const char *choose_preload(const char *path, char *const *environment)
{
    if (kernel_call(SYS_access, agent_path(), R_OK) != 0 ||
        kernel_call(SYS_access, path, X_OK) != 0)
        return NULL;
    size_t length;
    const char *first = preload_first(environment, &length);
    if (length == strlen(exec_preloaded_path()) && !memcmp(first, exec_preloaded_path(), length))
        return NULL;
    if (relay_is_path(first, length)) {
        handshake_report_unrecorded(path, " is under a `reprise record` of its own");
        return NULL;
    }
    if (preload_is_tolerated(path))
        return kernel_call(SYS_access, exec_preloaded_path(), R_OK) == 0 ? exec_preloaded_path()
                                                                         : agent_path();
    if (agent_runtime_named(basename(path)))
        handshake_report_unrecorded(path, " is built for musl or another processor, or with ASan");
    return NULL;
}

long exec_with_agent(const char *path, char *const *argv, char *const *environment)
{
    void *on_stack[ROOM_ON_STACK / sizeof(void *)];
    const char *preload = choose_preload(path, environment);
    size_t size = preload ? preload_size(environment, preload) : 0;
    long mapped = 0;
    if (preload) {
        if (size > sizeof on_stack)
            mapped = kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (!kernel_failed(mapped))
            environment = preload_add(environment, preload, mapped ? (void *)mapped : on_stack);
    }
    long failure = kernel_call(SYS_execve, path, argv, environment);
    if (mapped > 0)
        kernel_call(SYS_munmap, mapped, size);
    return failure;
}

static int execute(const char *path, char *const *argv, char *const *environment)
{
    if (on_tape())
        return (int)call_directly(&(struct call){
            .number = SYS_execve, .arguments = {(long)path, (long)argv, (long)environment}});
    errno = (int)-exec_with_agent(path, argv, environment);
    return -1;
}

bool exec_begin(void)
{
    dl_iterate_phdr(note_relay, NULL);
    uint8_t jump[FAR_JUMP_SIZE];
    patch_write_far_jump(jump, execute);
    void *in_libc = modules_libc_function("execve");
    return in_libc && patch_code(in_libc, jump, sizeof jump);
}
