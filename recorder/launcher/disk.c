#include "recorder/launcher/disk.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

char *disk_existing_folder(const char *path)
{
    char *copy = copy_text(path), *folder = dirname(copy);
    while (access(folder, F_OK) != 0 && errno == ENOENT && strcmp(folder, ".") != 0)
        folder = dirname(folder);
    folder = copy_text(folder);
    free(copy);
    return folder;
}

// An unknown size counts as unlimited. The job may have removed the folder, and some file systems
// report no size.
static uint64_t free_space(const char *folder)
{
    struct statvfs status;
    return statvfs(folder, &status) == 0 && status.f_blocks
               ? (uint64_t)status.f_bavail * status.f_frsize
               : INT64_MAX;
}

struct disk disk_under(const char *path)
{
    char *folder = disk_existing_folder(path);
    struct stat status = {0};
    stat(folder, &status);
    return (struct disk){.folder = folder,
                         .device = status.st_dev,
                         .reserve = MIN(free_space(folder) / 2, DISK_LARGEST_RESERVE)};
}

void disk_free(struct disk *disk)
{
    free(disk->folder);
    *disk = (struct disk){0};
}

uint64_t disk_spare(const struct disk *disk)
{
    uint64_t space = free_space(disk->folder);
    return space > disk->reserve ? space - disk->reserve : 0;
}

bool disk_needs_back(const struct disk *disk, uint64_t file_size)
{
    return free_space(disk->folder) < MIN(file_size, disk->reserve / 2);
}

void disk_make_folders(const char *path)
{
    char *copy = copy_text(path);
    for (char *slash = strchr(copy + (*copy == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(copy, ACCESSPERMS);
        *slash = '/';
    }
    free(copy);
}
