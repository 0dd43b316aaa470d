#include "server/library/replays.h"

#include "base/memory.h"
#include "server/library/access.h"
#include "server/library/children.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

enum { HOLD_MS = 15000, NAME_BYTES = 16 };

static struct replay *find(struct library *library, const char *id)
{
    struct replay *replay = LIST_FIRST(&library->replays);
    while (replay && strcmp(replay->id, id) != 0)
        replay = LIST_NEXT(replay, link);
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

// Its tunnels then close by themselves.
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

// `debug` adds the failures that it finds to the file, unless someone has a lock on it. This one
// lasts as long as the process.
static void become_debugger(void *context)
{
    struct replay *replay = context;
    int file = open(replay->path, O_RDONLY);
    if (file < 0 || flock(file, LOCK_SH) != 0) {
        dprintf(STDERR_FILENO, "reprise: the recording's file cannot be opened: %s\n",
                strerror(errno));
        return;
    }
    execl("/proc/self/exe", "reprise", "debug", replay->path, "--host", replay->host, "--port",
          format_text("%d", REPLAY_PORT), "--dap-port", format_text("%d", REPLAY_PORT + 1),
          "--memory", format_text("%" PRIu64, replay->options->replay_memory), NULL);
    dprintf(STDERR_FILENO, "reprise: the debugger cannot be started: %s\n", strerror(errno));
}

// The host's name is random, so no text from the recording can pass for this line.
static void on_output(void *context, const char *output)
{
    struct replay *replay = context;
    if (replay->target)
        return;
    char *lead = format_text("Timeline at http://%s:%d/", replay->host, REPLAY_PORT);
    const char *line = strstr(output, lead);
    if (line && strchr(line, '\n')) {
        const char *target = line + strlen(lead);
        replay->target = format_text("%.*s", (int)strcspn(target, "/\n"), target);
    }
    free(lead);
}

static char *last_words(const char *output, int signal)
{
    static const char mark[] = "reprise: ";
    const char *last = NULL;
    for (const char *at = output; (at = strstr(at, mark)); at++)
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
    replay->child = NULL;
    replay->trouble = last_words(output, signal);
    replay->options->say("cannot replay %s: %s", replay->id, replay->trouble);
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
    if (stalest)
        stop(stalest);
    return stalest != NULL;
}

static enum replay_state start(struct library *library, const char *id, struct error *error)
{
    char name[2 * NAME_BYTES + 1];
    if (!write_random_hex(name, NAME_BYTES, error))
        return REPLAY_FAILED;
    struct replay *replay = allocate(sizeof *replay);
    LIST_INSERT_HEAD(&library->replays, replay, link);
    replay->options = library->options;
    replay->path = kept_path(&library->holdings, id);
    snprintf(replay->host, sizeof replay->host, "@reprise-%s", name);
    replay->child =
        child_start(library, (struct job){become_debugger, replay, 0, on_output, on_end}, error);
    if (!replay->child)
        return REPLAY_FAILED;
    snprintf(replay->id, sizeof replay->id, "%s", id);
    replay_hold(replay);
    return REPLAY_STARTING;
}

enum replay_state replay_ask(struct library *library, const char *id, struct error *error)
{
    struct replay *replay = find(library, id);
    if (replay && replay->trouble) {
        fail(error, "%s", replay->trouble);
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

void replays_tidy(struct library *library)
{
    int64_t now = steady_ms();
    for (struct replay *replay = LIST_FIRST(&library->replays), *next; replay; replay = next) {
        next = LIST_NEXT(replay, link);
        bool is_idle = replay->trouble || now - replay->used_ms > library->options->idle_ms;
        if (is_idle && replay->held_until_ms < now)
            stop(replay);
        if (*replay->id || replay->tunnels)
            continue;
        LIST_REMOVE(replay, link);
        free(replay->path);
        free(replay->target);
        free(replay->trouble);
        free(replay);
    }
}
