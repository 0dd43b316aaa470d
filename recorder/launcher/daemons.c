#include "recorder/launcher/daemons.h"

#include "base/clock.h"
#include "base/text.h"
#include "recorder/launcher/descendants.h"
#include "recorder/launcher/relay.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 3000, POLL_INTERVAL_MS = 5 };

static bool has_file_open_in(int pid, const char *folder)
{
    char *path = format_text("/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    free(path);
    if (!descriptors)
        return false;
    bool has_file = false;
    for (const struct dirent *entry; !has_file && (entry = readdir(descriptors));) {
        char target[PATH_MAX] = "";
        has_file = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
                   starts_with(target, folder);
    }
    closedir(descriptors);
    return has_file;
}

static bool has_in_arguments(int pid, const char *text)
{
    char *path = format_text("/proc/%d/cmdline", pid), *argument = NULL;
    FILE *arguments = fopen(path, "re");
    free(path);
    if (!arguments)
        return false;
    bool has_text = false;
    for (size_t room = 0; !has_text && getdelim(&argument, &room, 0, arguments) > 0;)
        has_text = strstr(argument, text);
    free(argument);
    fclose(arguments);
    return has_text;
}

// A daemon keeps its log open, and has become our child since the client that started it has ended.
// A client has the folder in an option. The list is empty if there is one.
static pid_list find_idle_daemons(const char *folder)
{
    char *real = realpath(folder, NULL);
    pid_list left = descendants_list(), daemons = {0};
    bool has_client = false;
    ARRAY_EACH (pid, &left) {
        if (descendants_parent_of(*pid) == getpid() && has_file_open_in(*pid, real ?: folder))
            ARRAY_PUSH(&daemons, *pid);
        else
            has_client |= has_in_arguments(*pid, folder);
    }
    if (has_client)
        daemons.count = 0;
    free(left.items);
    free(real);
    return daemons;
}

static void stop_daemons(const char *folder)
{
    pid_list daemons = find_idle_daemons(folder);
    ARRAY_EACH (pid, &daemons)
        kill(*pid, SIGTERM);
    int64_t until_ms = steady_ms() + PATIENCE_MS;
    ARRAY_EACH (pid, &daemons) {
        while (waitpid(*pid, NULL, WNOHANG) == 0) {
            if (steady_ms() > until_ms) {
                kill(*pid, SIGKILL);
                break;
            }
            poll(NULL, 0, POLL_INTERVAL_MS);
        }
    }
    free(daemons.items);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void daemons_end(const char *relay_path)
{
    enum { MOST_DESCRIPTORS = 8 };
    char *folder = format_text("%s" RELAY_FOLDER_SUFFIX, relay_path);
    struct stat status;
    if (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid()) {
        stop_daemons(folder);
        nftw(folder, remove_entry, MOST_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    }
    free(folder);
}
