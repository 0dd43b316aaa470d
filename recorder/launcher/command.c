#include "recorder/launcher/command.h"

#include "recorder/preload.h"
#include "store/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_SIZE = 256 }; // as much of a script as the kernel looks at

char *command_find_on_path(const char *name, bool (*accept)(const char *path, const void *context),
                           const void *context)
{
    char *directories = copy_text(getenv("PATH") ?: "/bin:/usr/bin"), *rest = directories;
    char *path = NULL;
    while (!path && rest) {
        const char *directory = strsep(&rest, ":");
        path = format_text("%s/%s", *directory ? directory : ".", name);
        struct stat status;
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0 ||
            (accept && !accept(path, context))) {
            free(path);
            path = NULL;
        }
    }
    free(directories);
    return path;
}

struct start {
    const char *preload;
    const sigset_t *mask;
    pid_t *child;
};

// Gives an errno, or 0.
static int spawn(struct start start, const char *path, char **argv)
{
    void *room = start.preload && preload_is_tolerated(path)
                     ? allocate(preload_size(environ, start.preload))
                     : NULL;
    char **environment = room ? preload_add(environ, start.preload, room) : environ;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, start.mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(start.child, path, NULL, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    free(room);
    return failure;
}

// False if the file cannot be read, or is not text.
static bool read_first_line(const char *path, char line[HEAD_SIZE])
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : read(file, line, HEAD_SIZE - 1);
    if (file >= 0)
        close(file);
    if (size < 0)
        return false;
    line[size] = 0;
    char *end = strchrnul(line, '\n');
    bool is_text = *end || end == line + size;
    *end = 0;
    return is_text;
}

// A script without "#!" is given to bash, as it would be in the usual step of a CI job.
static int spawn_script(struct start start, char *path, char **command)
{
    char *shell = command_find_on_path("bash", NULL, NULL) ?: copy_text("/bin/sh");
    text_list argv = {0};
    ARRAY_PUSH(&argv, shell);
    ARRAY_PUSH(&argv, "--");
    ARRAY_PUSH(&argv, path);
    do
        ARRAY_PUSH(&argv, *++command);
    while (*command);
    int failure = spawn(start, shell, argv.items);
    free(argv.items);
    free(shell);
    return failure;
}

static void explain(const char *name, const char *path, int failure, struct error *error)
{
    char line[HEAD_SIZE];
    if (failure == ENOENT && !strchr(path, '/'))
        fail(error, "cannot run %s: there is no such command on PATH", name);
    else if (failure != ENOENT || access(path, F_OK) != 0)
        fail(error, "cannot run %s: %s", name, strerror(failure));
    else if (read_first_line(path, line) && strchr(line, '\r'))
        fail(error, "cannot run %s: its first line ends in CRLF, so its interpreter is not found",
             name);
    else
        fail(error, "cannot run %s: its interpreter is not found", name);
}

int command_start(char **command, const char *preload, const sigset_t *mask, pid_t *child,
                  struct error *error)
{
    struct start start = {.preload = preload, .mask = mask, .child = child};
    char *path = strchr(*command, '/') ? NULL : command_find_on_path(*command, NULL, NULL);
    path = path ?: copy_text(*command);
    char line[HEAD_SIZE];
    int failure = spawn(start, path, command);
    if (failure == ENOEXEC && read_first_line(path, line))
        failure = spawn_script(start, path, command);
    if (failure)
        explain(*command, path, failure, error);
    free(path);
    return !failure ? 0 : failure == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}
