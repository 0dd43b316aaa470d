// Keeps a reserve of the disk for the job: half of what was free when it started, and at most 2
// GiB.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define DISK_LARGEST_RESERVE (UINT64_C(2) << 30)

struct disk {
    char *folder; // an existing folder on this disk
    dev_t device;
    uint64_t reserve;
};

// The disk on which a file of that name would lie. Its folder need not exist yet.
struct disk disk_under(const char *path);
void disk_free(struct disk *disk);

// Gives the bytes that are free beyond the reserve.
uint64_t disk_spare(const struct disk *disk);

// Says whether the recording must go: the job has used half of its reserve, and removing the file
// would double its free space.
bool disk_needs_back(const struct disk *disk, uint64_t file_size);

// The nearest folder above that path which exists, to be freed.
char *disk_existing_folder(const char *path);

// Creates the folders above a path. A failure is not reported, since creating the file then fails
// and says why.
void disk_make_folders(const char *path);
