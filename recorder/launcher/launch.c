#include "recorder/launcher/launch.h"

#include "recorder/handshake.h"
#include "recorder/launcher/daemons.h"
#include "recorder/launcher/embedded.h"
#include "recorder/launcher/relay.h"
#include "recorder/preload.h"
#include "recorder/recording_agent_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

EMBED(recording_agent, RECORDING_AGENT_FILE);

enum { NAMES_TO_TRY = 64 };

// A launcher in another container may have the same name, so the next descriptor is tried then.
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

// Removes an earlier recording's relay from LD_PRELOAD, as in a terminal that an old job left open.
// Its agent has gone, but ours would take it for that of a nested recording.
static void forget_old_relay(void)
{
    size_t length;
    const char *first = preload_first(environ, &length);
    if (relay_is_path(first, length) && first[length])
        setenv("LD_PRELOAD", first + length + 1, true);
    else if (relay_is_path(first, length))
        unsetenv("LD_PRELOAD");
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
    if (access(launcher->agent_path, R_OK) != 0)
        return fail_errno(error, "recording needs /proc to be mounted: %s", launcher->agent_path);
    forget_old_relay();
    launcher->relay_path = relay_create(launcher->agent_path, error);
    return launcher->relay_path;
}

void launcher_close(struct launcher *launcher, bool all_ended)
{
    close(launcher->socket);
    close(launcher->agent_file);
    if (!launcher->relay_path)
        return;
    daemons_end(launcher->relay_path);
    if (all_ended || waitpid(-1, NULL, WNOHANG) < 0)
        unlink(launcher->relay_path);
    free(launcher->relay_path);
}
