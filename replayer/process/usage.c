#include "replayer/process/usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_SIZE = 8192 };

pid_list usage_list_group(pid_t group)
{
    pid_list members = {0};
    DIR *folder = opendir("/proc");
    if (!folder)
        return members;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != group && getpgid(pid) == group)
            ARRAY_PUSH(&members, pid);
    }
    closedir(folder);
    return members;
}

static void read_about(pid_t pid, const char *name, char text[TEXT_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, TEXT_SIZE - 1);
    text[size > 0 ? size : 0] = 0;
    if (file >= 0)
        close(file);
}

struct usage_counts usage_counts(pid_t pid)
{
    // proc(5) gives the fields these numbers. The name, in brackets, is field 2.
    enum { STATE = 3, FAULTS = 10, USER_TIME = 14, SYSTEM_TIME = 15, RESIDENT = 24 };
    char text[TEXT_SIZE];
    read_about(pid, "stat", text);
    uint64_t fields[RESIDENT + 1] = {0}, ticks = (uint64_t)sysconf(_SC_CLK_TCK);
    const char *at = strrchr(text, ')');
    bool is_running = at && strncmp(at, ") R", strlen(") R")) == 0;
    for (int field = STATE; at && field <= RESIDENT; field++) {
        at = strchr(at + 1, ' ');
        fields[field] = at ? strtoull(at, NULL, 10) : 0;
    }
    return (struct usage_counts){.faults = fields[FAULTS],
                                 .user_ms = fields[USER_TIME] * 1000 / ticks,
                                 .system_ms = fields[SYSTEM_TIME] * 1000 / ticks,
                                 .resident_pages = fields[RESIDENT],
                                 .is_running = is_running};
}

// A line has its label and a number of kilobytes.
static uint64_t bytes_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? strtoull(line + strlen(label), NULL, 10) << 10 : 0;
}

struct usage_memory usage_memory(pid_t pid)
{
    char text[TEXT_SIZE];
    read_about(pid, "status", text);
    return (struct usage_memory){.own = bytes_after(text, "\nRssAnon:") +
                                        bytes_after(text, "\nVmSwap:"),
                                 .tables = bytes_after(text, "\nVmPTE:"),
                                 .shared = bytes_after(text, "\nRssShmem:")};
}

uint64_t usage_share(pid_t pid)
{
    char text[TEXT_SIZE];
    read_about(pid, "smaps_rollup", text);
    return bytes_after(text, "\nPss_Anon:") + bytes_after(text, "\nPss_Shmem:") +
           bytes_after(text, "\nSwapPss:");
}

uint64_t usage_pss(pid_t pid)
{
    char text[TEXT_SIZE];
    read_about(pid, "smaps_rollup", text);
    return bytes_after(text, "\nPss:");
}
