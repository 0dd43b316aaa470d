// Leaves the job a reserve of the disk: half of what was free as it started, and at most 2 GiB.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define DISK_LARGEST_RESERVE (UINT64_C(2) << 30)

struct disk {
    char *folder; // on it
    dev_t device;
    uint64_t reserve;
};

// The disk on which a file of that name would lie. Its folder need not exist yet.
struct disk disk_under(const char *path);
void disk_free(struct disk *disk);

// What is free beyond the reserve.
uint64_t disk_spare(const struct disk *disk);

// Whether the job has used half of its reserve, and would have twice the room without that file.
bool disk_needs_back(const struct disk *disk, uint64_t file_size);

// The nearest folder above that path which exists, to be freed.
char *disk_existing_folder(const char *path);

// If one cannot be made, the file cannot be either, and that is what gets reported.
void disk_make_folders(const char *path);
