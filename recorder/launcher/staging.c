#include "recorder/launcher/staging.h"

#include "recorder/launcher/disk.h"
#include "store/recording.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define NAME_START ".reprise-run-"
#define FILE_NAME "run.reprise"

enum { LIFETIME_SECONDS = 7 * 24 * 3600 };

static bool is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && path[length] == '/';
}

static bool is_in_checkout(const char *path)
{
    bool found = false;
    for (const char *slash = strchr(path + 1, '/'); slash && !found;
         slash = strchr(slash + 1, '/')) {
        char *marker = format_text("%.*s/.git", (int)(slash - path), path);
        found = access(marker, F_OK) == 0;
        free(marker);
    }
    return found;
}

// By this rule nothing is below "/", since a job that starts there does not treat the whole disk as
// its own.
bool staging_is_needed(const char *target)
{
    char *directory = getcwd(NULL, 0);
    bool is_seen = (directory && is_below(target, directory)) || is_in_checkout(target);
    free(directory);
    return is_seen;
}

// The home folder comes last. Its cache folder is not used, since CI systems upload that.
static text_list possible_parents(void)
{
    const char *names[] = {"/var/tmp", getenv("RUNNER_TEMP"), getenv("TMPDIR"), "/tmp",
                           getenv("HOME")};
    text_list parents = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *parent = names[i] ? realpath(names[i], NULL) : NULL;
        if (parent)
            ARRAY_PUSH(&parents, parent);
    }
    return parents;
}

static char *name_prefix(const char *target)
{
    return format_text(NAME_START "%016" PRIx64 "-", (uint64_t)XXH3_64bits(target, strlen(target)));
}

// A file in memory would count against the job's limit.
static bool is_on_disk(const char *folder)
{
    struct statfs status;
    return statfs(folder, &status) == 0 && status.f_type != TMPFS_MAGIC &&
           status.f_type != RAMFS_MAGIC;
}

// Locks the folder. On success it takes ownership of `folder`.
static bool take_folder(struct staging *staging, char *folder)
{
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) {
        *staging = (struct staging){.folder = folder, .lock = lock};
        return true;
    }
    if (lock >= 0)
        close(lock);
    return false;
}

// The paths of the entries that begin with `prefix`.
static text_list list_folder(const char *folder, const char *prefix)
{
    text_list paths = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return paths;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        if (!strncmp(entry->d_name, prefix, strlen(prefix)))
            ARRAY_PUSH(&paths, format_text("%s/%s", folder, entry->d_name));
    closedir(entries);
    return paths;
}

// Removes recordings that nobody has claimed in a week, which would only keep secrets on the disk.
static void remove_forgotten(const char *parent)
{
    text_list folders = list_folder(parent, NAME_START);
    ARRAY_EACH (folder, &folders) {
        struct stat status;
        struct staging old;
        if (lstat(*folder, &status) == 0 && status.st_uid == geteuid() &&
            time(NULL) - status.st_mtime > LIFETIME_SECONDS && take_folder(&old, *folder)) {
            *folder = NULL;
            staging_close(&old, false);
        }
    }
    text_list_free(&folders);
}

static bool create_in(struct staging *staging, const char *parent, const char *prefix)
{
    char *folder = format_text("%s/%sXXXXXX", parent, prefix);
    if (!staging_is_needed(folder) && mkdtemp(folder)) {
        remove_forgotten(parent);
        chmod(folder, S_IRWXU); // this undoes a strange umask
        if (take_folder(staging, folder))
            return true;
        rmdir(folder);
    }
    free(folder);
    return false;
}

// The target's own file system is tried first, since the recording can then be moved and not
// copied.
bool staging_create(struct staging *staging, const char *target)
{
    text_list parents = possible_parents();
    char *prefix = name_prefix(target);
    struct disk wanted = disk_under(target);
    bool made = false;
    struct stat status;
    ARRAY_EACH (parent, &parents)
        if (!made && stat(*parent, &status) == 0 && status.st_dev == wanted.device)
            made = create_in(staging, *parent, prefix);
    ARRAY_EACH (parent, &parents)
        if (!made && is_on_disk(*parent))
            made = create_in(staging, *parent, prefix);
    disk_free(&wanted);
    free(prefix);
    text_list_free(&parents);
    return made;
}

// Anyone can write in these parents, so a folder counts only if it is the user's own.
bool staging_find(struct staging *staging, const char *target)
{
    text_list parents = possible_parents();
    char *prefix = name_prefix(target), *latest = NULL;
    time_t latest_time = 0;
    ARRAY_EACH (parent, &parents) {
        text_list folders = list_folder(*parent, prefix);
        ARRAY_EACH (folder, &folders) {
            struct stat status;
            if (lstat(*folder, &status) != 0 || status.st_uid != geteuid() ||
                status.st_mtime < latest_time)
                continue;
            free(latest);
            latest = copy_text(*folder);
            latest_time = status.st_mtime;
        }
        text_list_free(&folders);
    }
    free(prefix);
    text_list_free(&parents);
    if (latest && take_folder(staging, latest))
        return true;
    free(latest);
    return false;
}

char *staging_path(const struct staging *staging)
{
    return format_text("%s/" FILE_NAME, staging->folder);
}

char *staging_recording(const struct staging *staging)
{
    char *path = staging_path(staging);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    text_list others = list_folder(staging->folder, FILE_NAME);
    path = others.count ? copy_text(*others.items) : NULL;
    text_list_free(&others);
    return path;
}

void staging_close(struct staging *staging, bool keep)
{
    if (!staging->folder)
        return;
    if (!keep) {
        text_list files = list_folder(staging->folder, "");
        ARRAY_EACH (file, &files)
            unlink(*file);
        text_list_free(&files);
        rmdir(staging->folder);
    }
    close(staging->lock);
    free(staging->folder);
    *staging = (struct staging){0};
}
