#include "server/library/replays.h"

#include "base/log.h"
#include "base/memory.h"
#include "server/library/access.h"
#include "server/library/children.h"
#include "server/library/ready.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>

enum { HOLD_MS = 15000, NAME_BYTES = 16 };

// Reads the debugger's announcement, if it has come. The waiting page polls, so nothing has to be
// woken when it does.
static void check_if_ready(struct replay *replay)
{
    if (replay->target)
        return;
    char address[PIPE_BUF] = "";
    if (read(replay->ready_pipe, address, sizeof address - 1) <= 0)
        return;
    replay->target = copy_text(basename(address));
    LOG("library", "the replay of %s is ready", replay->id);
}

static struct replay *find(struct library *library, const char *id)
{
    struct replay *replay = LIST_FIRST(&library->replays);
    while (replay && strcmp(replay->id, id) != 0)
        replay = LIST_NEXT(replay, link);
    if (replay)
        check_if_ready(replay);
    return replay;
}

struct replay *replay_find(struct library *library, const char *id)
{
    struct replay *replay = find(library, id);
    return replay && replay->target ? replay : NULL;
}

void replay_hold(struct replay *replay)
{
    replay->used_ms = steady_ms();
    replay->held_until_ms = replay->used_ms + HOLD_MS;
}

// Ends the debugger. Its tunnels then close by themselves, and replays_stop_idle() frees it.
static void stop(struct replay *replay)
{
    if (replay->child)
        child_abandon(replay->child);
    replay->child = NULL;
    *replay->id = 0;
}

void replay_stop(struct library *library, const char *id)
{
    struct replay *replay = find(library, id);
    if (replay)
        stop(replay);
}

// `debug` adds the failures that it finds to the file, unless the file is locked. The library's
// files must not change, so this takes a lock that lasts as long as the process.
static void become_debugger(void *context)
{
    struct replay *replay = context;
    int file = open(replay->path, O_RDONLY);
    if (file < 0 || flock(file, LOCK_SH) != 0) {
        dprintf(STDERR_FILENO, "reprise: the recording's file cannot be opened: %s\n",
                strerror(errno));
        return;
    }
    setenv(READY_VARIABLE, "1", true);
    execl("/proc/self/exe", "reprise", "debug", replay->path, "--host", replay->host, "--port",
          format_text("%d", REPLAY_PORT), "--dap-port", format_text("%d", REPLAY_PORT + 1),
          "--memory", format_text("%" PRIu64, replay->options->replay_memory), NULL);
    dprintf(STDERR_FILENO, "reprise: the debugger cannot be started: %s\n", strerror(errno));
}

static char *last_error(const char *output, int signal)
{
    static const char mark[] = "reprise: ";
    const char *last = NULL;
    for (const char *at = strstr(output, mark); at; at = strstr(at + 1, mark))
        if (at == output || at[-1] == '\n')
            last = at + strlen(mark);
    if (signal || !last)
        return format_text("the replay ended: %s",
                           signal ? strsignal(signal) : "it did not say why");
    size_t size = strlen(last);
    return format_text("%.*s", (int)(size - (size && last[size - 1] == '\n')), last);
}

static void on_end(void *context, const char *output, int signal)
{
    struct replay *replay = context;
    check_if_ready(replay);
    replay->child = NULL;
    replay->error_text = last_error(output, signal);
    replay->options->say("cannot replay %s: %s", replay->id, replay->error_text);
    if (replay->target)
        stop(replay);
}

static bool make_room(struct library *library)
{
    struct replay *stalest = NULL;
    int running = 0;
    for (struct replay *each = LIST_FIRST(&library->replays); each; each = LIST_NEXT(each, link)) {
        running += each->child != NULL;
        if (each->child && !each->tunnels && each->held_until_ms < steady_ms() &&
            (!stalest || each->used_ms < stalest->used_ms))
            stalest = each;
    }
    if (running < library->options->most_replays)
        return true;
    if (!stalest)
        return false;
    LOG("library", "stopping the replay of %s to make room", stalest->id);
    stop(stalest);
    return true;
}

static enum replay_state start(struct library *library, const char *id, struct error *error)
{
    char name[2 * NAME_BYTES + 1];
    if (!write_random_hex(name, NAME_BYTES, error))
        return REPLAY_FAILED;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        fail_errno(error, "the library cannot make a pipe");
        return REPLAY_FAILED;
    }
    struct replay *replay = allocate(sizeof *replay);
    replay->ready_pipe = ends[0];
    LIST_INSERT_HEAD(&library->replays, replay, link);
    replay->options = library->options;
    replay->path = storage_path(&library->storage, id);
    snprintf(replay->host, sizeof replay->host, "@reprise-%s", name);
    struct child_job job = {
        .work = become_debugger, .context = replay, .stdout_file = ends[1], .on_end = on_end};
    replay->child = child_start(library, job, error);
    close(ends[1]);
    if (!replay->child)
        return REPLAY_FAILED;
    snprintf(replay->id, sizeof replay->id, "%s", id);
    replay_hold(replay);
    return REPLAY_STARTING;
}

enum replay_state replay_request(struct library *library, const char *id, struct error *error)
{
    struct replay *replay = find(library, id);
    if (replay && replay->error_text) {
        fail(error, "%s", replay->error_text);
        stop(replay);
        return REPLAY_FAILED;
    }
    if (replay) {
        replay_hold(replay);
        return replay->target ? REPLAY_READY : REPLAY_STARTING;
    }
    if (make_room(library))
        return start(library, id, error);
    fail(error, "the library replays at most %d at once (its --max-replays), and all are in use",
         library->options->most_replays);
    return REPLAY_NO_ROOM;
}

void replays_stop_idle(struct library *library)
{
    int64_t now = steady_ms();
    for (struct replay *replay = LIST_FIRST(&library->replays), *next; replay; replay = next) {
        next = LIST_NEXT(replay, link);
        bool is_idle = replay->error_text || now - replay->used_ms > library->options->idle_ms;
        if (is_idle && replay->held_until_ms < now)
            stop(replay);
        if (*replay->id || replay->tunnels)
            continue;
        LIST_REMOVE(replay, link);
        close(replay->ready_pipe);
        free(replay->path);
        free(replay->target);
        free(replay->error_text);
        free(replay);
    }
}
