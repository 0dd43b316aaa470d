#include "replayer/process/replica.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/threads.h"
#include "recorder/descriptors.h"
#include "recorder/launcher/embedded.h"
#include "replayer/process/start_ops.h"
#include "replayer/process/startup.h"
#include "replayer/process/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, LOG_SHOWN = 3000, LIFE_CHECK_MS = 250 };

// A parked process that takes longer than this to make a copy is killed, so that it is replaced.
enum { LONGEST_FORK_MS = 60 * 1000 };

// A process that is silent for this long may have been stopped by a signal. Nothing else would
// continue it, so reprise does.
enum { LONGEST_STOP_MS = 1000 };

struct replica {
    struct supervisor *supervisor;
    const struct response_shapes *responses;
    int socket, interrupt;
    int log;   // all copies of one process share it
    pid_t pid; // or 0 once it has been waited for
    struct replica_status status;
    int64_t deadline_ms;            // or 0
    int64_t patience_ms, waited_ms; // the limit on all waits for it, and their sum so far
    struct observer of_conditions;
    struct buffer input;
    size_t taken;   // how much of the input has been handled
    size_t nul_at;  // where a NUL was put after the last response, or 0
    uint8_t hidden; // the byte that was there
    bool is_overdue, was_killed;
    char fault[128]; // why reprise has given it up; or ""
};

// Only the pages that are written take memory.
static int create_bounded_file(const char *name, off_t size, struct error *error)
{
    int file = memory_file_create(name, error);
    if (file < 0 || (ftruncate(file, size) == 0 && fcntl(file, F_ADD_SEALS, F_SEAL_GROW) == 0))
        return file;
    fail_errno(error, "cannot make a file in memory");
    close(file);
    return -1;
}

static void close_if_open(int file)
{
    if (file >= 0)
        close(file);
}

// Makes a replica that has no process yet, and the files for that process. It takes `files->log`.
static struct replica *create(struct replica model, struct startup_files *files,
                              struct error *error)
{
    int pair[2];
    files->shared = create_bounded_file("reprise-shared", SHARED_SIZE, error);
    if (files->log < 0 || files->shared < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        fail_errno(error, "cannot make a channel to a replay");
        close_if_open(files->log);
        close_if_open(files->shared);
        return NULL;
    }
    struct timeval longest = {.tv_sec = LONGEST_FORK_MS / 1000};
    setsockopt(pair[0], SOL_SOCKET, SO_SNDTIMEO, &longest, sizeof longest);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof longest);
    files->channel = pair[1];
    struct replica *replica = allocate(sizeof *replica);
    *replica = (struct replica){
        .supervisor = supervisor_share(model.supervisor),
        .responses = model.responses,
        .socket = pair[0],
        .interrupt = model.interrupt,
        .log = files->log,
        .status = model.status,
        .patience_ms = model.patience_ms,
    };
    return replica;
}

static void adopt(struct replica *replica, pid_t pid)
{
    replica->pid = pid;
    process_table_add(supervisor_processes(replica->supervisor), pid);
}

void replica_free(struct replica *replica)
{
    if (!replica)
        return;
    if (replica->pid)
        process_table_kill(supervisor_processes(replica->supervisor), replica->pid);
    close(replica->socket);
    close(replica->log);
    supervisor_release(replica->supervisor);
    free(replica->input.data);
    free(replica);
}

struct replica *replica_start(const struct image *image, int interrupt, struct error *error)
{
    struct replica model = {.supervisor = image->supervisor,
                            .responses = image->runtime->start->responses,
                            .interrupt = interrupt,
                            .patience_ms = image->patience_ms};
    struct startup_files files = {.log = create_bounded_file("reprise-log", LOG_SIZE, error)};
    struct replica *replica = create(model, &files, error);
    if (!replica)
        return NULL;
    struct memory_monitor *monitor = supervisor_monitor(image->supervisor);
    memory_monitor_begin_wait(monitor);
    pid_t pid = startup_spawn(image, files, error);
    memory_monitor_end_wait(monitor);
    close(files.channel);
    close(files.shared);
    if (pid < 0) {
        replica_free(replica);
        return NULL;
    }
    LOG("process", "%d starts to replay process %d", pid, image->process->id);
    adopt(replica, pid);
    startup_receive_gate(image, replica->socket);
    return replica;
}

// The copy is untrusted, so its id is taken from the kernel, which says who sent RESPONSE_READY.
static bool learn_pid(struct replica *copy)
{
    struct message ready;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct ucred))];
    } control = {0};
    struct msghdr message = {.msg_iov =
                                 &(struct iovec){.iov_base = &ready, .iov_len = sizeof ready},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(copy->socket, &message, MSG_DONTWAIT)) != sizeof ready ||
        control.header.cmsg_type != SCM_CREDENTIALS)
        return false;
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    siginfo_t unused;
    if (waitid(P_PID, (id_t)sender.pid, &unused, WEXITED | WNOHANG | WNOWAIT) != 0)
        return false;
    adopt(copy, sender.pid);
    return true;
}

static void continue_if_stopped(const struct replica *replica, int64_t silent_ms)
{
    if (silent_ms >= LONGEST_STOP_MS && replica->pid)
        memory_monitor_continue(supervisor_monitor(replica->supervisor), replica->pid);
}

// A fork is normally quick, and a caller that has been interrupted may still need one to show where
// it is. So the interrupt counts only once the fork is late. OUTCOME_STOPPED means a timeout.
static enum outcome await_copy(const struct replica *original, struct replica *copy)
{
    struct pollfd watched[] = {{.fd = copy->socket, .events = POLLIN},
                               {.fd = copy->interrupt, .events = POLLIN},
                               {.fd = thread_interrupt(), .events = POLLIN}};
    for (int64_t silent_ms = 0; silent_ms < LONGEST_FORK_MS; silent_ms += LIFE_CHECK_MS) {
        continue_if_stopped(original, silent_ms);
        TEMP_FAILURE_RETRY(poll(watched, silent_ms ? COUNT_OF(watched) : 1, LIFE_CHECK_MS));
        if (watched[0].revents)
            return learn_pid(copy) ? OUTCOME_DONE : OUTCOME_FAILED;
        if (watched[1].revents || watched[2].revents)
            return OUTCOME_INTERRUPTED;
    }
    return OUTCOME_STOPPED;
}

// A process that was killed for being late counts as lost at once, before it has closed its socket.
static void explain_failed_fork(struct replica *replica, enum outcome outcome, struct error *error)
{
    if (outcome == OUTCOME_INTERRUPTED) {
        fail_as(error, ERROR_INTERRUPTED, "interrupted");
        return;
    }
    if (outcome == OUTCOME_STOPPED && replica->pid) {
        kill(replica->pid, SIGKILL);
        shutdown(replica->socket, SHUT_RDWR);
        fail(error, "a replay process did not answer for %d s", LONGEST_FORK_MS / 1000);
    } else if (!replica->pid || !memory_monitor_explain(supervisor_monitor(replica->supervisor),
                                                        replica->pid, error)) {
        fail(error, "a replay process could not be copied; the machine may be short of memory");
    }
    error->code = ERROR_KILLED;
}

// If the wait is interrupted, the copy may still be made later. It then finds its channel closed,
// and exits.
struct replica *replica_fork(struct replica *replica, struct error *error)
{
    struct startup_files files = {.log = fcntl(replica->log, F_DUPFD_CLOEXEC, 0)};
    struct replica *copy = create(*replica, &files, error);
    if (!copy)
        return NULL;
    setsockopt(copy->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    struct message request = {.type = REQUEST_FORK};
    struct memory_monitor *monitor = supervisor_monitor(replica->supervisor);
    memory_monitor_begin_wait(monitor);
    bool sent = send_with_descriptors(replica->socket, &request, sizeof request,
                                      (int[]){files.channel, files.shared}, 2);
    close(files.channel);
    close(files.shared);
    enum outcome outcome = sent ? await_copy(replica, copy) : OUTCOME_FAILED;
    memory_monitor_end_wait(monitor);
    if (outcome == OUTCOME_DONE) {
        LOG("process", "%d is a copy of %d, at tick %" PRIu64, copy->pid, replica->pid,
            copy->status.tick);
        return copy;
    }
    replica_free(copy);
    explain_failed_fork(replica, outcome, error);
    LOG("process", "%d was not copied: %s", replica->pid, error->text);
    return NULL;
}

struct replica_status replica_status(const struct replica *replica)
{
    return replica->status;
}

struct upkeep replica_upkeep(const struct replica *replica)
{
    struct usage_counts counts = usage_counts(replica->pid);
    return (struct upkeep){.faults = counts.faults, .milliseconds = counts.system_ms};
}

bool replica_is_lost(const struct replica *replica)
{
    return !replica->pid ||
           poll(&(struct pollfd){.fd = replica->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

void replica_set_interrupt(struct replica *replica, int interrupt)
{
    replica->interrupt = interrupt;
}

void replica_watch_conditions(struct replica *replica, struct observer observer)
{
    replica->of_conditions = observer;
}

void replica_limit_time(struct replica *replica, int64_t milliseconds)
{
    replica->deadline_ms = milliseconds ? steady_ms() + milliseconds : 0;
}

static int time_left(const struct replica *replica)
{
    int64_t left = replica->patience_ms - replica->waited_ms;
    if (replica->deadline_ms)
        left = MIN(left, replica->deadline_ms - steady_ms());
    return (int)MAX(left, 0);
}

static enum outcome lose_patience(struct replica *replica)
{
    snprintf(replica->fault, sizeof replica->fault,
             "the replay process has taken %" PRId64 " minutes, which is the limit for this run",
             replica->patience_ms / 60000);
    replica->is_overdue = true;
    return OUTCOME_FAILED;
}

// A process's own forks may keep its channel open after it has exited.
static bool has_exited(const struct replica *replica)
{
    siginfo_t child = {0};
    return waitid(P_PID, (id_t)replica->pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           child.si_pid &&
           poll(&(struct pollfd){.fd = replica->socket, .events = POLLIN}, 1, 0) == 0;
}

// Gives OUTCOME_DONE once the socket is ready for `events`.
static enum outcome await_socket(struct replica *replica, short events)
{
    for (int64_t silent_ms = 0;; silent_ms += LIFE_CHECK_MS) {
        continue_if_stopped(replica, silent_ms);
        struct pollfd watched[] = {{.fd = replica->socket, .events = events},
                                   {.fd = replica->interrupt, .events = POLLIN},
                                   {.fd = thread_interrupt(), .events = POLLIN}};
        int64_t began = steady_ms();
        int left = time_left(replica);
        int ready =
            (int)TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), MIN(left, LIFE_CHECK_MS)));
        replica->waited_ms += steady_ms() - began;
        if (replica->waited_ms >= replica->patience_ms)
            return lose_patience(replica);
        if (ready < 0 || (!ready && has_exited(replica)))
            return OUTCOME_FAILED;
        if (watched[1].revents || watched[2].revents)
            return OUTCOME_INTERRUPTED;
        if (ready || left <= LIFE_CHECK_MS)
            return ready ? OUTCOME_DONE : OUTCOME_INTERRUPTED;
    }
}

// Gives OUTCOME_DONE once `size` bytes of input are there.
static enum outcome fill(struct replica *replica, size_t size)
{
    struct buffer *input = &replica->input;
    while (input->size - replica->taken < size) {
        if (replica->taken) {
            input->size -= replica->taken;
            memmove(input->data, input->data + replica->taken, input->size);
            replica->taken = 0;
        }
        enum outcome outcome = await_socket(replica, POLLIN);
        if (outcome != OUTCOME_DONE)
            return outcome;
        ssize_t got = read(replica->socket, buffer_extend(input, READ_SIZE), READ_SIZE);
        input->size -= READ_SIZE - (got > 0 ? (size_t)got : 0);
        if (got <= 0)
            return OUTCOME_FAILED;
    }
    return OUTCOME_DONE;
}

static enum outcome reject(struct replica *replica, struct message response)
{
    snprintf(replica->fault, sizeof replica->fault,
             "the replay process sent a malformed report (type %u, %u bytes)", response.type,
             response.size);
    return OUTCOME_FAILED;
}

static enum outcome next_response(struct replica *replica, struct message *response,
                                  const char **data)
{
    if (replica->nul_at)
        replica->input.data[replica->nul_at] = replica->hidden;
    replica->nul_at = 0;

    enum outcome outcome = fill(replica, sizeof *response);
    if (outcome != OUTCOME_DONE)
        return outcome;
    memcpy(response, replica->input.data + replica->taken, sizeof *response);
    if (!response_header_is_sound(replica->responses, *response))
        return reject(replica, *response);
    outcome = fill(replica, sizeof *response + response->size);
    if (outcome != OUTCOME_DONE)
        return outcome;

    *data = (const char *)replica->input.data + replica->taken + sizeof *response;
    replica->taken += sizeof *response + response->size;
    replica->nul_at = replica->taken;
    replica->hidden = replica->input.data[replica->nul_at];
    replica->input.data[replica->nul_at] = 0;
    return response_is_sound(replica->responses, *response, *data) ? OUTCOME_DONE
                                                                   : reject(replica, *response);
}

static void add_log(const struct replica *replica, struct error *error)
{
    char text[LOG_SHOWN + 1];
    off_t end = lseek(replica->log, 0, SEEK_CUR); // The processes share our offset.
    off_t start = MAX(end - LOG_SHOWN, 0);
    ssize_t size = end > 0 ? pread(replica->log, text, (size_t)(end - start), start) : 0;
    while (size > 0 && text[size - 1] == '\n')
        size--;
    if (size > 0)
        fail_as(error, error->code, "%s; it last said: %.*s", error->text, (int)size, text);
}

static enum outcome explain_death(struct replica *replica, struct error *error)
{
    bool hung_up = replica_is_lost(replica); // If not, it has only stopped making sense.
    pid_t pid = replica->pid;
    int status = process_table_kill_and_wait(supervisor_processes(replica->supervisor), pid);
    replica->pid = 0;
    LOG("process", "%d has died with wait status %#x, after tick %" PRIu64, pid, status,
        replica->status.tick);
    if (replica->is_overdue) {
        fail(error, "%s", replica->fault);
        return OUTCOME_FAILED;
    }
    if (memory_monitor_explain(supervisor_monitor(replica->supervisor), pid, error)) {
        replica->was_killed = error->code == ERROR_KILLED;
        return OUTCOME_FAILED;
    }
    replica->was_killed = hung_up && WIFSIGNALED(status) &&
                          (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    if (*replica->fault)
        fail(error, "%s", replica->fault);
    else if (WIFSIGNALED(status))
        fail(error, "the replay process died of signal %d (%s)", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
    else
        fail(error, "the replay process exited with %d", WEXITSTATUS(status));
    add_log(replica, error);
    if (WIFEXITED(status) && WEXITSTATUS(status) == STUB_FAILED)
        return OUTCOME_FAILED;
    error->code = replica->was_killed ? ERROR_KILLED : ERROR_DIVERGED;
    return OUTCOME_DIVERGED;
}

static enum outcome explain_divergence(struct replica *replica, const char *text,
                                       struct error *error)
{
    LOG("process", "%d has diverged, in tick %" PRIu64, replica->pid, replica->status.tick);
    fail_as(error, ERROR_DIVERGED, "%s", text);
    add_log(replica, error);
    struct message response;
    if (next_response(replica, &response, &text) == OUTCOME_DONE && response.type == RESPONSE_STACK)
        fail_as(error, ERROR_DIVERGED, "%s%s", error->text, text);
    return OUTCOME_DIVERGED;
}

static enum outcome take_responses(struct replica *replica, struct observer observer,
                                   struct error *error)
{
    for (;;) {
        struct message response;
        const char *data;
        enum outcome outcome = next_response(replica, &response, &data);
        if (outcome == OUTCOME_INTERRUPTED)
            fail_as(error, ERROR_INTERRUPTED, "interrupted");
        if (outcome == OUTCOME_FAILED)
            return explain_death(replica, error);
        if (outcome != OUTCOME_DONE || response.type == RESPONSE_DONE)
            return outcome;
        if (response.type == RESPONSE_REFUSED) {
            fail(error, "%s", data);
            return OUTCOME_FAILED;
        }
        if (response.type == RESPONSE_DIVERGED) {
            replica->status.tick = response.progress.tick;
            return explain_divergence(replica, data, error);
        }

        if (response.type == RESPONSE_PARKED || response.type == RESPONSE_STOPPED ||
            response.type == RESPONSE_ENDED) {
            memcpy(&replica->status, data, sizeof replica->status);
            return response.type == RESPONSE_PARKED    ? OUTCOME_PARKED
                   : response.type == RESPONSE_STOPPED ? OUTCOME_STOPPED
                                                       : OUTCOME_ENDED;
        }
        if (response.type == RESPONSE_CONDITION_FAILED && replica->of_conditions.handle)
            replica->of_conditions.handle(replica->of_conditions.context, response, data);
        if (observer.handle)
            observer.handle(observer.context, response, data);
    }
}

enum outcome replica_await(struct replica *replica, struct observer observer, struct error *error)
{
    ASSERT(replica->pid);
    struct memory_monitor *monitor = supervisor_monitor(replica->supervisor);
    memory_monitor_begin_wait(monitor);
    enum outcome outcome = take_responses(replica, observer, error);
    memory_monitor_end_wait(monitor);
    return outcome;
}

// A process that is stopped takes no data, so this waits in a way that can be interrupted.
static enum outcome send_bytes(struct replica *replica, const void *data, size_t size)
{
    enum outcome outcome = OUTCOME_DONE;
    for (size_t done = 0; done < size && outcome == OUTCOME_DONE;) {
        ssize_t sent = send(replica->socket, (const char *)data + done, size - done,
                            MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            done += (size_t)sent;
        else
            outcome = errno == EAGAIN ? await_socket(replica, POLLOUT) : OUTCOME_FAILED;
    }
    return outcome;
}

enum outcome replica_request(struct replica *replica, struct message request, const void *data,
                             struct observer observer, struct error *error)
{
    if (!replica->pid) {
        fail_as(error, replica->was_killed ? ERROR_KILLED : ERROR_OTHER,
                "the replay process has died");
        return OUTCOME_FAILED;
    }
    struct memory_monitor *monitor = supervisor_monitor(replica->supervisor);
    memory_monitor_begin_wait(monitor);
    enum outcome outcome = send_bytes(replica, &request, sizeof request);
    if (outcome == OUTCOME_DONE)
        outcome = send_bytes(replica, data, request.size);
    // If sending has failed, the process's last responses or its death say why.
    if (outcome == OUTCOME_INTERRUPTED)
        fail_as(error, ERROR_INTERRUPTED, "interrupted");
    else
        outcome = take_responses(replica, observer, error);
    memory_monitor_end_wait(monitor);
    return outcome;
}
