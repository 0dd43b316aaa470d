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

bool output_file_check(const char *path, bool overwrite, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return (errno == ENOENT && *path) || fail_to_create(path, error);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "%s is %s; name a file to write", path,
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
char *output_file_target(const char *path)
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

void output_file_remove(const char *path)
{
    char *target = output_file_target(path);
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

static bool open_file(struct output_file *output)
{
    char *directory = name_beside(output->target, ".");
    output->descriptor = open(directory, O_RDWR | O_TMPFILE | O_CLOEXEC, OWNER_ONLY);
    free(directory);
    if (output->descriptor < 0) { // NFS and some others have no nameless files
        output->temporary = temporary_name(output->target);
        output->descriptor =
            open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    }
    return output->descriptor >= 0;
}

static void free_names(struct output_file *output)
{
    free(output->path);
    free(output->target);
    free(output->temporary);
}

bool output_file_open_nameless(struct output_file *output, const char *path, struct error *error)
{
    int descriptor = nameless_open(path, error);
    if (descriptor < 0)
        return false;
    *output = (struct output_file){
        .path = copy_text(path), .is_nameless = true, .descriptor = descriptor};
    return true;
}

bool output_file_open(struct output_file *output, const char *path, bool overwrite,
                      struct error *error)
{
    if (!output_file_check(path, overwrite, error))
        return false;
    *output = (struct output_file){
        .path = copy_text(path), .target = output_file_target(path), .overwrite = overwrite};
    if (!open_file(output)) {
        fail_to_create(path, error);
        free_names(output);
        return false;
    }
    // This undoes a strange umask. Where it fails, the file system has no modes.
    fchmod(output->descriptor, OWNER_ONLY);
    flock(output->descriptor, LOCK_EX | LOCK_NB); // so that no reader adds to it yet
    return true;
}

static bool link_as(const struct output_file *output, const char *name)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

// Only a rename replaces a file in one step, and that needs a name to start from.
bool output_file_install(struct output_file *output, struct error *error)
{
    if (output->is_nameless || output->installed)
        return true;
    output->installed = !output->temporary && link_as(output, output->target);
    if (output->installed)
        return true;
    if (!output_file_check(output->path, output->overwrite, error))
        return false;
    if (!output->temporary) {
        output->temporary = temporary_name(output->target);
        if (!link_as(output, output->temporary))
            return fail_to_create(output->path, error);
    }
    output->installed = rename(output->temporary, output->target) == 0;
    return output->installed || fail_errno(error, "%s cannot be replaced", output->path);
}

void output_file_close(struct output_file *output, bool keep)
{
    if (output->installed ? !keep : output->temporary != NULL)
        unlink(output->installed ? output->target : output->temporary);
    close(output->descriptor);
    free_names(output);
}
