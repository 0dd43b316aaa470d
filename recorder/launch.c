#include "recorder/launch.h"

#include "recorder/embedded.h"
#include "recorder/handshake.h"
#include "recorder/preload.h"
#include "recorder/recording_agent_file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

EMBED(recording_agent, RECORDING_AGENT_FILE);

enum { NAMES_TO_TRY = 64 };

// The path has no spaces, at which LD_PRELOAD would split it, and leaves nothing to clean up. A
// launcher in another container may have the same name, so the next descriptor is tried then.
static bool bind_agent_name(struct launcher *launcher)
{
    for (int attempt = 0; attempt < NAMES_TO_TRY; attempt++) {
        snprintf(launcher->agent_path, sizeof launcher->agent_path, "/proc/%d/fd/%d", getpid(),
                 launcher->agent_file);
        struct sockaddr_un address;
        socklen_t size = handshake_address(launcher->agent_path, &address);
        if (bind(launcher->socket, (struct sockaddr *)&address, size) == 0)
            return true;
        if (errno != EADDRINUSE)
            return false;
        int next = fcntl(launcher->agent_file, F_DUPFD_CLOEXEC, launcher->agent_file + 1);
        close(launcher->agent_file);
        launcher->agent_file = next;
    }
    return false;
}

bool launcher_open(struct launcher *launcher, struct error *error)
{
    launcher->agent_file = memory_file_of("reprise-agent", recording_agent_start,
                                          recording_agent_end - recording_agent_start, error);
    if (launcher->agent_file < 0)
        return false;
    launcher->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (launcher->socket < 0 || !bind_agent_name(launcher) || listen(launcher->socket, SOMAXCONN))
        return fail_errno(error, "cannot listen for the processes to record");
    return access(launcher->agent_path, R_OK) == 0 ||
           fail_errno(error, "recording needs /proc to be mounted: %s", launcher->agent_path);
}

void launcher_close(struct launcher *launcher)
{
    close(launcher->socket);
    close(launcher->agent_file);
}

char *find_on_path(const char *name, bool (*accept)(const char *path, const void *context),
                   const void *context)
{
    const char *search_path = getenv("PATH");
    char *directories = copy_text(search_path ? search_path : ""), *rest = directories,
         *path = NULL;
    for (const char *directory; !path && (directory = strsep(&rest, ":"));) {
        path = format_text("%s/%s", *directory ? directory : ".", name);
        if (access(path, X_OK) != 0 || (accept && !accept(path, context))) {
            free(path);
            path = NULL;
        }
    }
    free(directories);
    return path;
}

// Finds the file as posix_spawnp() will.
static bool command_tolerates_agent(const char *name)
{
    if (strchr(name, '/'))
        return tolerates_agent(name);
    char *path = find_on_path(name, NULL, NULL);
    bool tolerates = !path || tolerates_agent(path);
    free(path);
    return tolerates;
}

bool start_command(char **command, const char *agent, const sigset_t *mask, pid_t *child,
                   struct error *error)
{
    void *room = agent && command_tolerates_agent(command[0])
                     ? allocate(preload_room(environ, agent))
                     : NULL;
    char **environment = room ? add_preload(environ, agent, room) : environ;

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(child, command[0], NULL, &attributes, command, environment);
    posix_spawnattr_destroy(&attributes);
    free(room);
    errno = failure;
    return !failure || fail_errno(error, "cannot run %s", command[0]);
}
