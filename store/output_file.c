#include "store/output_file.h"

#include "base/memory.h"
#include "store/nameless.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// A recording holds the environment and all that was read, secrets included.
enum { OWNER_ONLY = 0600 };

enum { MOST_LINKS = 40 }; // as in the kernel

static bool fail_to_create(const char *path, struct error *error)
{
    switch (errno) {
    case ENOENT:
    case ENOTDIR:
        return fail(error, "%s cannot be created: its directory does not exist", path);
    case EACCES:
    case EPERM:
        return fail(error, "%s cannot be created: no permission to write in its directory", path);
    case ENOSPC:
        return fail(error,
                    "%s cannot be created: the disk is full; free some space or record elsewhere",
                    path);
    default:
        return fail_errno(error, "%s cannot be created", path);
    }
}

bool destination_check(const char *path, bool overwrite, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return (errno == ENOENT && *path) || fail_to_create(path, error);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "%s is %s; name a file for the recording", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    return overwrite || fail(error, "%s already exists; pass --force to replace it", path);
}

static char *name_beside(const char *target, const char *name)
{
    const char *slash = strrchr(target, '/');
    return format_text("%.*s%s", slash ? (int)(slash + 1 - target) : 0, target, name);
}

// realpath() will not do, since the file may be missing. A link that the kernel refuses to follow,
// such as a stranger's in /tmp, is not followed here either.
char *destination_target(const char *path)
{
    char *target = copy_text(path), text[PATH_MAX];
    if (access(path, F_OK) != 0 && errno != ENOENT)
        return target;
    for (int i = 0; i < MOST_LINKS; i++) {
        ssize_t size = readlink(target, text, sizeof text - 1);
        if (size <= 0)
            break;
        text[size] = 0;
        char *next = *text == '/' ? copy_text(text) : name_beside(target, text);
        free(target);
        target = next;
    }
    return target;
}

void destination_remove(const char *path)
{
    char *target = destination_target(path);
    unlink(target);
    free(target);
}

static char *temporary_name(const char *target)
{
    char name[32];
    uint64_t random = (uint64_t)getpid();
    (void)!getrandom(&random, sizeof random, GRND_NONBLOCK);
    snprintf(name, sizeof name, ".reprise-%016" PRIx64, random);
    return name_beside(target, name);
}

static bool open_file(struct destination *destination)
{
    char *directory = name_beside(destination->target, ".");
    destination->descriptor = open(directory, O_RDWR | O_TMPFILE | O_CLOEXEC, OWNER_ONLY);
    free(directory);
    if (destination->descriptor < 0) { // NFS and some others have no nameless files
        destination->temporary = temporary_name(destination->target);
        destination->descriptor =
            open(destination->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    }
    return destination->descriptor >= 0;
}

static void free_names(struct destination *destination)
{
    free(destination->path);
    free(destination->target);
    free(destination->temporary);
}

bool destination_open_nameless(struct destination *destination, const char *path,
                               struct error *error)
{
    int descriptor = nameless_open(path, error);
    if (descriptor < 0)
        return false;
    *destination = (struct destination){
        .path = copy_text(path), .is_nameless = true, .descriptor = descriptor};
    return true;
}

bool destination_open(struct destination *destination, const char *path, bool overwrite,
                      struct error *error)
{
    if (!destination_check(path, overwrite, error))
        return false;
    *destination = (struct destination){
        .path = copy_text(path), .target = destination_target(path), .overwrite = overwrite};
    if (!open_file(destination)) {
        fail_to_create(path, error);
        free_names(destination);
        return false;
    }
    // This undoes a strange umask. Where it fails, the file system has no modes.
    fchmod(destination->descriptor, OWNER_ONLY);
    flock(destination->descriptor, LOCK_EX | LOCK_NB); // so that no reader adds to it yet
    return true;
}

static bool link_as(const struct destination *destination, const char *name)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/self/fd/%d", destination->descriptor);
    return linkat(AT_FDCWD, own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

// Only a rename replaces a file in one step, and that needs a name to start from.
bool destination_install(struct destination *destination, struct error *error)
{
    if (destination->is_nameless || destination->installed)
        return true;
    destination->installed = !destination->temporary && link_as(destination, destination->target);
    if (destination->installed)
        return true;
    if (!destination_check(destination->path, destination->overwrite, error))
        return false;
    if (!destination->temporary) {
        destination->temporary = temporary_name(destination->target);
        if (!link_as(destination, destination->temporary))
            return fail_to_create(destination->path, error);
    }
    destination->installed = rename(destination->temporary, destination->target) == 0;
    return destination->installed || fail_errno(error, "%s cannot be replaced", destination->path);
}

void destination_close(struct destination *destination, bool keep)
{
    if (destination->installed ? !keep : destination->temporary != NULL)
        unlink(destination->installed ? destination->target : destination->temporary);
    close(destination->descriptor);
    free_names(destination);
}
