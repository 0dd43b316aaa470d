// two-recordings FIRST SECOND
//
// Holds two recordings open in one process, and prints a line for each thing that then works.
#include "base/clock.h"
#include "base/threads.h"
#include "replayer/process/start_ops.h"
#include "replayer/timeline/timeline.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

enum { PATIENCE_MS = 60000 };

struct recording {
    const char *path;
    struct reader *reader;
    struct timeline *timeline;
    pid_t group;
    struct replica *parked; // a copy of its last checkpoint
    struct error error;
};

static void require(bool holds, const char *claim, const struct error *error)
{
    if (holds)
        return;
    fprintf(stderr, "two-recordings: it is not so that %s: %s\n", claim, error ? error->text : "");
    exit(1);
}

static void show(bool holds, const char *claim, const struct error *error)
{
    require(holds, claim, error);
    puts(claim);
}

static void *open_recording(void *context)
{
    struct recording *recording = context;
    struct error *error = &recording->error;
    recording->reader = reader_open(recording->path, error);
    require(recording->reader, "the file opens", error);
    struct timeline_options options = {.has_first_pass = true, .memory = UINT64_C(1) << 30};
    const struct process *process = reader_run(recording->reader)->processes.items;
    recording->timeline = timeline_open(recording->reader, process, 0, options, error);
    require(recording->timeline &&
                timeline_await_event(recording->timeline, END_OF_TIME, -1, error),
            "the first pass ends", error);
    recording->parked = timeline_copy_latest(recording->timeline, -1, error);
    require(recording->parked, "a checkpoint is copied", error);

    struct supervisor *supervisor = supervisor_of(recording->reader, error);
    recording->group = supervisor_group(supervisor);
    supervisor_release(supervisor);
    return NULL;
}

static void close_recording(struct recording *recording)
{
    replica_free(recording->parked);
    timeline_close(recording->timeline);
    reader_close(recording->reader);
}

// It uses the process that was parked at the opening, which nothing would replace if it died.
static bool runs_to_end(struct recording *recording)
{
    struct replica *copy = replica_fork(recording->parked, &recording->error);
    const struct start_ops *ops = runtime_of(timeline_process(recording->timeline))->start;
    bool has_ended = copy && ops->run_to_end(copy, &recording->error) == OUTCOME_ENDED;
    replica_free(copy);
    return has_ended;
}

static bool fork_is_interrupted(struct recording *recording)
{
    int interrupt = eventfd(1, EFD_CLOEXEC);
    replica_set_interrupt(recording->parked, interrupt);
    struct replica *copy = replica_fork(recording->parked, &recording->error);
    replica_set_interrupt(recording->parked, -1);
    return !copy && recording->error.code == ERROR_INTERRUPTED;
}

static bool group_ends(pid_t group)
{
    for (int64_t deadline = steady_ms() + PATIENCE_MS; steady_ms() < deadline; poll(NULL, 0, 10))
        if (kill(-group, 0) != 0)
            return true;
    return false;
}

int main(int argc, char **argv)
{
    require(argc == 3, "two files are named", NULL);
    struct recording first = {.path = argv[1]}, second = {.path = argv[2]};
    pthread_t openers[] = {start_thread(open_recording, &first),
                           start_thread(open_recording, &second)};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        pthread_join(openers[i], NULL);
    show(first.group != second.group, "each has its own process group", NULL);
    require(runs_to_end(&first), "the first replays", &first.error);
    show(runs_to_end(&second), "both replay after the threads that opened them have ended",
         &second.error);

    kill(-first.group, SIGSTOP);
    show(fork_is_interrupted(&first), "a wait for a stopped process is interrupted", &first.error);
    show(runs_to_end(&second), "the second replays while the first is stopped", &second.error);
    show(runs_to_end(&first), "a stopped process is continued when it is needed", &first.error);

    kill(-first.group, SIGKILL);
    show(!runs_to_end(&first) && first.error.code == ERROR_KILLED, "the first learns of its loss",
         &first.error);
    close_recording(&first);
    show(group_ends(first.group), "closing the first ends its processes", NULL);
    show(runs_to_end(&second), "the second replays after that", &second.error);
    close_recording(&second);
    return 0;
}
