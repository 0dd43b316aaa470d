#include "recorder/launcher/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int descendants_parent_of(int pid)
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

static pid_list children_of(const pid_list *parents, const pid_list *spared)
{
    pid_list children = {0};
    DIR *processes = opendir("/proc");
    if (!processes)
        return children;
    for (const struct dirent *entry = readdir(processes); entry; entry = readdir(processes)) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && !contains(parents, pid) && !contains(spared, pid) &&
            contains(parents, descendants_parent_of(pid)))
            ARRAY_PUSH(&children, pid);
    }
    closedir(processes);
    return children;
}

pid_list descendants_children(const pid_list *spared)
{
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0)
        return (pid_list){0};
    return children_of(&(pid_list){.items = &(int){getpid()}, .count = 1}, spared);
}

pid_list descendants_list(void)
{
    pid_list family = descendants_children(&(pid_list){0});
    for (size_t before = 0; before < family.count;) {
        before = family.count;
        pid_list children = children_of(&family, &(pid_list){0});
        ARRAY_EACH (child, &children)
            ARRAY_PUSH(&family, *child);
        free(children.items);
    }
    return family;
}

// All are stopped first, so that none starts another meanwhile.
void descendants_kill(const pid_list *spared)
{
    pid_list family = {0};
    ARRAY_PUSH(&family, getpid());
    for (size_t before = 0; before < family.count;) {
        before = family.count;
        pid_list children = children_of(&family, spared);
        ARRAY_EACH (child, &children) {
            kill(*child, SIGSTOP);
            ARRAY_PUSH(&family, *child);
        }
        free(children.items);
    }
    for (size_t i = 1; i < family.count; i++)
        kill(family.items[i], SIGKILL);
    free(family.items);
}
