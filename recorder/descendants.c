#include "recorder/descendants.h"

#include "store/memory.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef ARRAY(int) pid_list;

int parent_of(int pid)
{
    char *path = format_text("/proc/%d/stat", pid), line[512] = "";
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return 0;
    size_t size = fread(line, 1, sizeof line - 1, file);
    fclose(file);
    const char *name_end = memrchr(line, ')', size); // the state follows, and then the parent
    return name_end && strlen(name_end) > 4 ? (int)strtol(name_end + 4, NULL, 10) : 0;
}

static bool contains(const pid_list *pids, int pid)
{
    ARRAY_EACH (known, pids)
        if (*known == pid)
            return true;
    return false;
}

// False if there was none to stop.
static bool stop_children_of(pid_list *family)
{
    size_t before = family->count;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && !contains(family, pid) && contains(family, parent_of(pid))) {
            kill(pid, SIGSTOP);
            ARRAY_PUSH(family, pid);
        }
    }
    if (processes)
        closedir(processes);
    return family->count > before;
}

void kill_descendants(void)
{
    pid_list family = {0};
    ARRAY_PUSH(&family, getpid());
    while (stop_children_of(&family))
        continue;
    for (size_t i = 1; i < family.count; i++)
        kill(family.items[i], SIGKILL);
    free(family.items);
}
