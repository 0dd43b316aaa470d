#include "store/destination.h"

#include "store/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// A recording holds the environment and all that was read, secrets included.
enum { OWNER_ONLY = 0600 };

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

static bool may_replace(const char *path, bool overwrite, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "%s is %s; name a file for the recording", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    return overwrite || fail(error, "%s already exists; pass --force to replace it", path);
}

static bool open_replacement(struct destination *destination, struct error *error)
{
    // A symbolic link stays, and the file behind it is replaced.
    char *target = realpath(destination->path, NULL);
    destination->target = target = target ? target : copy_text(destination->path);
    const char *slash = strrchr(target, '/');
    int directory_length = slash ? (int)(slash + 1 - target) : 0;
    destination->current = format_text("%.*s.reprise-XXXXXX", directory_length, target);
    destination->descriptor = mkostemp(destination->current, O_CLOEXEC);
    return destination->descriptor >= 0 || fail_to_create(destination->path, error);
}

static bool open_file(struct destination *destination, bool overwrite, struct error *error)
{
    const char *path = destination->path;
    destination->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    if (destination->descriptor >= 0) {
        destination->current = copy_text(path);
        return true;
    }
    if (errno != EEXIST)
        return fail_to_create(path, error);
    return may_replace(path, overwrite, error) && open_replacement(destination, error);
}

static void free_names(struct destination *destination)
{
    free(destination->path);
    free(destination->current);
    free(destination->target);
}

bool destination_open(struct destination *destination, const char *path, bool overwrite,
                      struct error *error)
{
    *destination = (struct destination){.path = copy_text(path)};
    if (!open_file(destination, overwrite, error)) {
        free_names(destination);
        return false;
    }
    // This undoes a strange umask. Where it fails, the file system has no modes.
    fchmod(destination->descriptor, OWNER_ONLY);
    flock(destination->descriptor, LOCK_EX | LOCK_NB); // so that no reader adds to it yet
    return true;
}

bool destination_install(struct destination *destination, struct error *error)
{
    if (!destination->target)
        return true;
    if (rename(destination->current, destination->target) < 0)
        return fail_errno(error, "%s cannot be replaced", destination->path);
    free(destination->current);
    destination->current = destination->target;
    destination->target = NULL;
    return true;
}

void destination_close(struct destination *destination, bool keep)
{
    if (!keep || destination->target)
        unlink(destination->current);
    close(destination->descriptor);
    free_names(destination);
}
