// Reads from /proc what processes use. A process that has gone uses nothing.
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <sys/types.h>

typedef ARRAY(pid_t) pid_list;

// Lists a process group without its leader, in rising order. Zombies count.
pid_list usage_list_group(pid_t group);

struct usage_counts {
    uint64_t faults, user_ms, system_ms;
    uint64_t resident_pages;
    bool is_running;
};
struct usage_counts usage_counts(pid_t pid);

// These are bytes, and include what the process shares with its copies. Files on a disk are left
// out, since the kernel can drop their pages.
struct usage_memory {
    uint64_t own;    // anonymous memory, in RAM or swapped out
    uint64_t tables; // page tables, which a process can grow without touching any memory
    uint64_t shared; // files in memory, such as the tape
};
struct usage_memory usage_memory(pid_t pid);

// Gives the process's proportional share of `own` and `shared`, in bytes. This function and the
// next take milliseconds.
uint64_t usage_share(pid_t pid);

// Gives the process's proportional set size, which includes files on a disk.
uint64_t usage_pss(pid_t pid);
