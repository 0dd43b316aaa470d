// A shared mapping shows what the process later writes to the file, and databases such as SQLite
// and LMDB read their pages that way. A replay has only a copy, so it repeats those writes in the
// copy.
#pragma once

#include "recorder/syscalls/calls.h"

struct mapping {
    char *address;
    size_t size;
    int protection, flags, descriptor;
    off_t offset;
};

enum { MOST_VIEWS = 256 };

// A *view* is one shared mapping. The recording works out which views a write changes, and puts
// that on the tape. So a replay does not know their files, and need not forget a view.
extern struct view {
    char *address;
    size_t size; // or 0 if the slot is free
    int protection;
    off_t offset;
    dev_t device;
    ino_t inode;
    uint64_t *hashes; // of its pages, or NULL; see mapped_changes.h
} shared_views[MOST_VIEWS];

// Call this inside the event that made a shared mapping of a file.
void shared_files_add(const struct mapping *mapping);

// Call these after munmap and mremap.
void shared_files_remove(const char *address, size_t size);
void shared_files_move(const char *from, char *to, size_t size);

// Call this after the event of a call that wrote `pieces` to the descriptor in its first argument.
void shared_files_written(const struct call *call, const struct iovec *pieces);
