#include "replayer/failures/brief_search.h"

#include "base/clock.h"
#include "base/log.h"
#include "replayer/failures/failures.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// After a short run, the search may use what is left of one second, since nobody notices that.
// After a longer run it gets a tenth of the run's time.
enum { UNNOTICED_MS = 1000, SHARE_DIVISOR = 10, LONGEST_MS = 3000 };

// No replay starts and ends sooner than this.
enum { SHORTEST_MS = 150 };

// If this fails, `info` and `debug` try again, and say why.
static bool search_and_keep(const char *path, uint64_t memory)
{
    struct error error;
    failure_list failures;
    struct reader *reader = reader_open(path, &error);
    bool kept =
        reader &&
        failures_find(reader, (struct failure_options){.memory = memory}, &failures, &error) &&
        reader_keep_failures(reader, failures, &error);
    if (!kept)
        LOG("failures", "the brief search has failed with error code %d", error.code);
    return kept;
}

struct brief_search brief_search_start(const struct reader *reader, uint64_t memory)
{
    int64_t run_ms = reader_run(reader)->duration_ms;
    int64_t allowed_ms = MAX(UNNOTICED_MS - run_ms, MIN(run_ms / SHARE_DIVISOR, LONGEST_MS));
    pid_t pid = allowed_ms >= SHORTEST_MS ? fork() : -1;
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(!search_and_keep(reader_path(reader), memory));
    }
    if (pid < 0)
        return (struct brief_search){0};
    return (struct brief_search){.pid = pid,
                                 .watch = (int)syscall(SYS_pidfd_open, pid, 0),
                                 .deadline_ms = steady_ms() + allowed_ms};
}

struct reader *brief_search_finish(struct brief_search search, const char *path)
{
    if (!search.pid)
        return NULL;
    int64_t left_ms = search.deadline_ms - steady_ms();
    poll(&(struct pollfd){.fd = search.watch, .events = POLLIN}, 1, (int)MAX(left_ms, 0));
    close(search.watch);
    kill(search.pid, SIGKILL);
    int status;
    bool succeeded = waitpid(search.pid, &status, 0) == search.pid && status == 0;
    LOG("failures", "the brief search has %s",
        succeeded ? "succeeded" : "failed, or run out of time");
    struct error error;
    struct reader *reader = succeeded ? reader_open(path, &error) : NULL;
    if (succeeded && !reader)
        LOG("failures", "the searched file does not open: %s", error.text);
    return reader;
}
