#include "recorder/launcher/cache.h"

#include "recorder/launcher/disk.h"

#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { NAME_SIZE = 48, LIFETIME_SECONDS = 30 * 24 * 3600, MOST_BYTES = 512 << 20 };

// Under sudo, HOME may belong to another user, who could not use a folder that root made there.
static void make_in_own_folder(const char *path)
{
    char *above = format_text("%.*s/", (int)(strrchr(path, '/') - path), path);
    struct stat status;
    if (stat(above, &status) == 0 && status.st_uid == geteuid())
        mkdir(path, S_IRWXU);
    free(above);
}

// Entries hold code that the agent runs, so only their owner may be able to write them.
static int open_folder(bool creates)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!(base && *base == '/') && !(home && *home == '/'))
        return -1;
    char *parent = base && *base == '/' ? copy_text(base) : format_text("%s/.cache", home);
    char *path = format_text("%s/reprise", parent);
    if (creates) {
        make_in_own_folder(parent);
        make_in_own_folder(path);
    }
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    free(parent);
    struct stat status;
    if (folder < 0 || (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                       !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return folder;
    close(folder);
    return -1;
}

static void name_entry(char name[NAME_SIZE], const char *key)
{
    XXH128_hash_t hash = XXH3_128bits(key, strlen(key));
    snprintf(name, NAME_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

// A cache file holds the entry, and then its checksum.
struct bytes cache_map(const char *key)
{
    char name[NAME_SIZE];
    name_entry(name, key);
    int folder = open_folder(false), file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    uint64_t checksum;
    const uint8_t *data =
        fstat(file, &status) == 0 && status.st_size >= (off_t)sizeof checksum
            ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0)
            : MAP_FAILED;
    futimens(file, NULL); // so that it is not dropped as old
    close(file);
    close(folder);
    if (data == MAP_FAILED)
        return (struct bytes){0};
    struct bytes entry = {data, (size_t)status.st_size - sizeof checksum};
    memcpy(&checksum, data + entry.size, sizeof checksum);
    if (checksum == XXH3_64bits(data, entry.size))
        return entry;
    cache_unmap(entry);
    return (struct bytes){0};
}

void cache_unmap(struct bytes entry)
{
    if (entry.data)
        munmap((void *)entry.data, entry.size + sizeof(uint64_t));
}

struct listed_entry {
    char *name;
    time_t used;
    off_t size;
};

static int compare_entries(const void *left, const void *right)
{
    const struct listed_entry *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

// Keeps the entries that were used most recently. The cache needs a limit, since a job may build a
// new addon in each run.
static void drop_old_entries(int folder)
{
    DIR *listing = fdopendir(folder);
    if (!listing) {
        close(folder);
        return;
    }
    ARRAY(struct listed_entry) entries = {0};
    struct stat status;
    for (struct dirent *entry; (entry = readdir(listing));)
        if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISDIR(status.st_mode))
            ARRAY_PUSH(&entries, (struct listed_entry){.name = copy_text(entry->d_name),
                                                       .used = status.st_mtime,
                                                       .size = status.st_size});
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
    off_t total = 0;
    ARRAY_EACH (entry, &entries) {
        total += entry->size;
        if (total > MOST_BYTES || time(NULL) - entry->used > LIFETIME_SECONDS)
            unlinkat(folder, entry->name, 0);
        free(entry->name);
    }
    free(entries.items);
    closedir(listing);
}

void cache_keep(const char *key, struct bytes entry)
{
    int folder = open_folder(true);
    struct statvfs disk;
    if (fstatvfs(folder, &disk) != 0 || disk.f_bavail * disk.f_frsize < DISK_LARGEST_RESERVE) {
        close(folder);
        return;
    }
    char name[NAME_SIZE];
    name_entry(name, key);
    char *draft = format_text("%s.%d", name, getpid());
    uint64_t checksum = XXH3_64bits(entry.data, entry.size);
    struct iovec parts[] = {{(void *)entry.data, entry.size}, {&checksum, sizeof checksum}};
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        if (writev(file, parts, COUNT_OF(parts)) != (ssize_t)(entry.size + sizeof checksum) ||
            renameat(folder, draft, folder, name) != 0)
            unlinkat(folder, draft, 0);
        close(file);
    }
    free(draft);
    drop_old_entries(folder);
}
