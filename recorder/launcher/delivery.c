#include "recorder/launcher/delivery.h"

#include "base/memory.h"
#include "recorder/launcher/disk.h"
#include "recorder/launcher/group_signals.h"
#include "store/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

static bool exists(const char *path)
{
    return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static char *numbered(const char *path, int number)
{
    if (number == 1)
        return copy_text(path);
    const char *name = basename(path), *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : strchr(name, 0);
    return format_text("%.*s-%d%s", (int)(extension - path), path, number, extension);
}

// Resolves the links in as much of the path as exists.
static char *absolute_path(const char *path)
{
    char *folder = disk_existing_folder(path), *real = realpath(folder, NULL);
    size_t length = strlen(folder);
    const char *rest = !strncmp(path, folder, length) && path[length] == '/' ? path + length : path;
    char *whole =
        real ? format_text("%s/%s", strcmp(real, "/") ? real : "", rest + strspn(rest, "/"))
             : copy_text(path);
    free(real);
    free(folder);
    return whole;
}

static bool copy_file(const char *from, const char *to, bool overwrite, struct error *error)
{
    struct output_file copy;
    if (!output_file_open(&copy, to, overwrite, error))
        return false;
    int source = open(from, O_RDONLY | O_CLOEXEC);
    ssize_t sent = source < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy.descriptor, source, NULL, INT_MAX);
    bool copied = sent == 0 ? output_file_install(&copy, error)
                            : fail_errno(error, "%s cannot be written", to);
    if (source >= 0)
        close(source);
    output_file_close(&copy, copied);
    return copied;
}

// A link, unlike a rename, fails if the name has been taken meanwhile.
static char *move_in(const struct delivery *delivery, const char *from, struct error *error)
{
    disk_make_folders(delivery->target);
    for (int number = 1;; number++) {
        char *name = numbered(delivery->target, number);
        bool moved = (delivery->overwrite ? rename(from, name) : link(from, name)) == 0 ||
                     copy_file(from, name, delivery->overwrite, error);
        bool is_taken = !moved && !delivery->overwrite && exists(name);
        free(name);
        if (!is_taken)
            return moved ? numbered(delivery->wanted, number) : NULL;
    }
}

// Moves in what the staging folder holds. Gives the file's new name, or NULL.
static char *move_leftover(struct delivery *delivery)
{
    char *left = staging_recording(&delivery->staging);
    char *name = left ? move_in(delivery, left, &(struct error){0}) : NULL;
    staging_close(&delivery->staging, left && !name);
    free(left);
    return name;
}

// The mover is a process that delivers the file if reprise is killed. It keeps reprise's output
// open, so that whoever waits for the end of that output then finds the file.
__attribute__((noreturn)) static void run_mover(struct delivery *delivery, int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    rename_process("run-courier");
    char stop_request;
    if (read(socket, &stop_request, 1) != 1)
        free(move_leftover(delivery));
    _exit(0);
}

// The mover is an orphan in a session of its own, so it survives a kill of reprise's process group
// or tree. It is of no use if reprise is a container's first process, since nothing outlives that.
static void start_mover(struct delivery *delivery)
{
    int ends[2];
    if (getpid() == 1 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t parent = fork();
    if (parent == 0) {
        close(ends[0]);
        setsid();
        if (fork() == 0)
            run_mover(delivery, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    delivery->mover = ends[0];
    if (parent > 0)
        waitpid(parent, NULL, 0);
}

// A file gets its name some time after the name was chosen. An abstract socket reserves the name
// until then.
static bool is_claimed_by_another(int claim, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "reprise-name:%016" PRIx64,
             (uint64_t)XXH3_64bits(path, strlen(path)));
    return bind(claim, (struct sockaddr *)&address, sizeof address) != 0 && errno == EADDRINUSE;
}

static char *choose_name_in_place(struct delivery *delivery)
{
    disk_make_folders(delivery->target);
    if (delivery->overwrite)
        return copy_text(delivery->wanted);
    delivery->claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int number = 1;; number++) {
        char *name = numbered(delivery->target, number);
        bool is_free = !exists(name) && !is_claimed_by_another(delivery->claim, name);
        free(name);
        if (is_free)
            return numbered(delivery->wanted, number);
    }
}

// A missing folder is not created early, since the job may be about to create it, and would then
// fail.
static bool lacks_folder(const char *path)
{
    char *folder = format_text("%.*s", (int)(basename(path) - path), path);
    bool is_missing = access(folder, F_OK) != 0;
    free(folder);
    return is_missing;
}

static bool check_target(const struct delivery *delivery, struct error *error)
{
    const char *name = basename(delivery->wanted);
    if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
        return fail(error, "\"%s\" is not the name of a file", delivery->wanted);
    if (!output_file_check(delivery->wanted, true, error))
        return false;
    char *folder = disk_existing_folder(delivery->target);
    bool writable = access(folder, W_OK) == 0 ||
                    fail_errno(error, "%s cannot be created in %s", delivery->wanted, folder);
    free(folder);
    return writable;
}

void delivery_open(struct delivery *delivery, const char *wanted, bool overwrite,
                   struct error *error)
{
    char *behind_links = overwrite ? output_file_target(wanted) : copy_text(wanted);
    *delivery = (struct delivery){.wanted = wanted,
                                  .overwrite = overwrite,
                                  .target = absolute_path(behind_links),
                                  .directory = getcwd(NULL, 0),
                                  .mover = -1,
                                  .claim = -1};
    free(behind_links);
    if (!check_target(delivery, error))
        return;
    stat(delivery->target, &delivery->older);
    if ((staging_is_needed(delivery->target) || lacks_folder(delivery->target)) &&
        staging_create(&delivery->staging, delivery->target)) {
        delivery->path = staging_path(&delivery->staging);
        start_mover(delivery);
    } else {
        delivery->path = choose_name_in_place(delivery);
    }
}

static void stop_mover(struct delivery *delivery)
{
    if (delivery->mover < 0)
        return;
    send(delivery->mover, "", 1, MSG_NOSIGNAL);
    close(delivery->mover);
    delivery->mover = -1;
}

char *delivery_finish(struct delivery *delivery, struct error *error)
{
    if (delivery->directory)
        (void)!chdir(delivery->directory); // the job may have made it anew
    if (!delivery->staging.folder)
        return copy_text(delivery->path);
    char *name = move_in(delivery, delivery->path, error);
    staging_close(&delivery->staging, !name);
    stop_mover(delivery);
    return name;
}

void delivery_remove_older(const struct delivery *delivery)
{
    const struct stat *older = &delivery->older;
    struct stat now;
    if (delivery->overwrite && stat(delivery->target, &now) == 0 && now.st_ino == older->st_ino &&
        now.st_mtim.tv_sec == older->st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == older->st_mtim.tv_nsec)
        unlink(delivery->target);
}

void delivery_close(struct delivery *delivery)
{
    staging_close(&delivery->staging, false);
    stop_mover(delivery);
    if (delivery->claim >= 0)
        close(delivery->claim);
    free(delivery->directory);
    free(delivery->path);
    free(delivery->target);
}

char *delivery_recover(const char *wanted)
{
    struct delivery delivery = {.wanted = wanted, .target = absolute_path(wanted)};
    char *name = staging_find(&delivery.staging, delivery.target) ? move_leftover(&delivery) : NULL;
    free(delivery.target);
    return name;
}
