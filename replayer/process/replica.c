#include "replayer/process/replica.h"

#include "base/clock.h"
#include "recorder/descriptors.h"
#include "recorder/launcher/embedded.h"
#include "replayer/process/memory_monitor.h"
#include "replayer/process/responses.h"
#include "replayer/process/startup.h"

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

// For a parked process to take an order, or to make a copy.
enum { LONGEST_HANDOVER_SECONDS = 5 * 60 };

struct replica {
    int socket, interrupt;
    int log;   // shared by all forks
    pid_t pid; // or 0
    struct replica_status status;
    int64_t deadline_ms;            // or 0
    int64_t patience_ms, waited_ms; // the limit of all waits for it, and their sum
    struct buffer input;
    size_t taken;   // of the input
    size_t nul_at;  // where the NUL after the last report stands, or 0
    uint8_t hidden; // the byte under it
    bool is_overdue, was_killed;
    char offence[128]; // for which reprise has given it up; or ""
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

// What the new process gets.
struct its_files {
    int channel, shared;
};

static void close_its_files(struct its_files files)
{
    close(files.channel);
    close(files.shared);
}

static struct replica *create(int interrupt, int log, struct its_files *files, struct error *error)
{
    int pair[2];
    int shared = create_bounded_file("reprise-shared", SHARED_SIZE, error);
    if (log < 0 || shared < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        fail_errno(error, "cannot make a channel to a replay");
        if (log >= 0)
            close(log);
        if (shared >= 0)
            close(shared);
        return NULL;
    }
    struct timeval longest = {.tv_sec = LONGEST_HANDOVER_SECONDS};
    setsockopt(pair[0], SOL_SOCKET, SO_SNDTIMEO, &longest, sizeof longest);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof longest);
    struct replica *replica = allocate(sizeof *replica);
    *replica = (struct replica){pair[0], interrupt, log};
    *files = (struct its_files){pair[1], shared};
    return replica;
}

void replica_free(struct replica *replica)
{
    if (!replica)
        return;
    if (replica->pid > 0)
        process_table_kill(replica->pid);
    close(replica->socket);
    close(replica->log);
    free(replica->input.data);
    free(replica);
}

struct replica *replica_start(const struct image *image, int interrupt, struct error *error)
{
    struct its_files files;
    struct replica *replica =
        create(interrupt, create_bounded_file("reprise-log", LOG_SIZE, error), &files, error);
    if (!replica)
        return NULL;
    replica->patience_ms = image->patience_ms;
    bool spawned =
        spawn_stub(image, files.channel, replica->log, files.shared, &replica->pid, error);
    close_its_files(files);
    if (spawned) {
        receive_gate(replica->socket);
        process_table_add(replica->pid);
        return replica;
    }
    replica_free(replica);
    return NULL;
}

// The kernel, not the process, says who sent the first report.
static bool learn_pid(struct replica *replica)
{
    struct message ready;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct ucred))];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&ready, sizeof ready},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(replica->socket, &message, MSG_WAITALL)) != sizeof ready ||
        control.header.cmsg_type != SCM_CREDENTIALS)
        return false;
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    siginfo_t unused;
    if (waitid(P_PID, (id_t)sender.pid, &unused, WEXITED | WNOHANG | WNOWAIT) != 0)
        return false;
    process_table_add(replica->pid = sender.pid);
    return true;
}

struct replica *replica_fork(struct replica *replica, struct error *error)
{
    struct its_files files;
    struct replica *copy =
        create(replica->interrupt, fcntl(replica->log, F_DUPFD_CLOEXEC, 0), &files, error);
    if (!copy)
        return NULL;
    copy->status = replica->status;
    copy->patience_ms = replica->patience_ms;
    setsockopt(copy->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    struct message request = {REQUEST_FORK};
    warden_begin_wait();
    bool sent = send_with_descriptors(replica->socket, &request, sizeof request,
                                      (int[]){files.channel, files.shared}, 2);
    close_its_files(files);
    bool copied = sent && learn_pid(copy);
    warden_end_wait();
    if (copied)
        return copy;
    replica_free(copy);
    if (!replica->pid || !warden_explain(replica->pid, error))
        fail(error, "a replay process could not be copied; the machine may be short of memory");
    error->code = ERROR_KILLED;
    return NULL;
}

struct replica_status replica_status(const struct replica *replica)
{
    return replica->status;
}

struct upkeep replica_upkeep(const struct replica *replica)
{
    return process_table_upkeep(replica->pid);
}

bool replica_is_lost(const struct replica *replica)
{
    return !replica->pid || poll(&(struct pollfd){replica->socket, POLLRDHUP}, 1, 0) > 0;
}

void replica_heed(struct replica *replica, int interrupt)
{
    replica->interrupt = interrupt;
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
    snprintf(replica->offence, sizeof replica->offence,
             "the replay process has taken %" PRId64 " minutes, which is the limit for this run",
             replica->patience_ms / 60000);
    replica->is_overdue = true;
    return OUTCOME_FAILED;
}

// What it has forked may keep its channel open.
static bool has_exited(const struct replica *replica)
{
    siginfo_t child = {0};
    return waitid(P_PID, (id_t)replica->pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           child.si_pid && poll(&(struct pollfd){replica->socket, POLLIN}, 1, 0) == 0;
}

// OUTCOME_DONE once `size` bytes are there.
static enum outcome fill(struct replica *replica, size_t size)
{
    struct buffer *input = &replica->input;
    while (input->size - replica->taken < size) {
        if (replica->taken) {
            memmove(input->data, input->data + replica->taken, input->size -= replica->taken);
            replica->taken = 0;
        }
        struct pollfd watched[] = {{replica->socket, POLLIN}, {replica->interrupt, POLLIN}};
        int64_t began = steady_ms();
        int left = time_left(replica);
        int ready =
            (int)TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), MIN(left, LIFE_CHECK_MS)));
        if ((replica->waited_ms += steady_ms() - began) >= replica->patience_ms)
            return lose_patience(replica);
        if (ready < 0 || (!ready && has_exited(replica)))
            return OUTCOME_FAILED;
        if (!ready && left > LIFE_CHECK_MS)
            continue;
        if (!ready || watched[1].revents)
            return OUTCOME_INTERRUPTED;
        ssize_t got = read(replica->socket, buffer_extend(input, READ_SIZE), READ_SIZE);
        input->size -= READ_SIZE - (got > 0 ? (size_t)got : 0);
        if (got <= 0)
            return OUTCOME_FAILED;
    }
    return OUTCOME_DONE;
}

static enum outcome reject(struct replica *replica, struct message response)
{
    snprintf(replica->offence, sizeof replica->offence,
             "the replay process sent a malformed report (type %u, %u bytes)", response.type,
             response.size);
    return OUTCOME_FAILED;
}

static enum outcome next_report(struct replica *replica, struct message *response,
                                const char **data)
{
    if (replica->nul_at)
        replica->input.data[replica->nul_at] = replica->hidden;
    replica->nul_at = 0;

    enum outcome outcome = fill(replica, sizeof *response);
    if (outcome != OUTCOME_DONE)
        return outcome;
    memcpy(response, replica->input.data + replica->taken, sizeof *response);
    if (!report_header_is_sound(*response))
        return reject(replica, *response);
    if ((outcome = fill(replica, sizeof *response + response->size)) != OUTCOME_DONE)
        return outcome;

    *data = (const char *)replica->input.data + replica->taken + sizeof *response;
    replica->nul_at = replica->taken += sizeof *response + response->size;
    replica->hidden = replica->input.data[replica->nul_at];
    replica->input.data[replica->nul_at] = 0;
    return report_is_sound(*response, *data) ? OUTCOME_DONE : reject(replica, *response);
}

static void add_log(const struct replica *replica, struct error *error)
{
    char text[LOG_SHOWN + 1];
    off_t end = lseek(replica->log, 0, SEEK_CUR); // the processes share our offset
    off_t start = MAX(end - LOG_SHOWN, 0);
    ssize_t size = end > 0 ? pread(replica->log, text, (size_t)(end - start), start) : 0;
    while (size > 0 && text[size - 1] == '\n')
        size--;
    if (size > 0)
        fail_as(error, error->code, "%s; it last said: %.*s", error->text, (int)size, text);
}

static enum outcome explain_death(struct replica *replica, struct error *error)
{
    bool hung_up = replica_is_lost(replica); // or else it only stopped making sense
    int status = process_table_kill_and_wait(replica->pid);
    enum offence offence = warden_explain(replica->pid, error);
    replica->pid = 0;
    replica->was_killed = offence == OFFENCE_MEMORY_TOGETHER;
    if (replica->was_killed)
        error->code = ERROR_KILLED;
    if (replica->is_overdue)
        fail(error, "%s", replica->offence);
    if (offence || replica->is_overdue)
        return OUTCOME_FAILED;
    replica->was_killed = hung_up && WIFSIGNALED(status) &&
                          (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    if (*replica->offence)
        fail(error, "%s", replica->offence);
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
    fail_as(error, ERROR_DIVERGED, "%s", text);
    add_log(replica, error);
    struct message response;
    if (next_report(replica, &response, &text) == OUTCOME_DONE && response.type == RESPONSE_STACK)
        fail_as(error, ERROR_DIVERGED, "%s%s", error->text, text);
    return OUTCOME_DIVERGED;
}

static enum outcome take_reports(struct replica *replica, struct observer observer,
                                 struct error *error)
{
    for (;;) {
        struct message response;
        const char *data;
        enum outcome outcome = next_report(replica, &response, &data);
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
        if (response.type == RESPONSE_DIVERGED)
            return explain_divergence(replica, data, error);

        if (response.type == RESPONSE_PARKED || response.type == RESPONSE_STOPPED ||
            response.type == RESPONSE_ENDED) {
            memcpy(&replica->status, data, sizeof replica->status);
            return response.type == RESPONSE_PARKED    ? OUTCOME_PARKED
                   : response.type == RESPONSE_STOPPED ? OUTCOME_STOPPED
                                                       : OUTCOME_ENDED;
        }
        if (observer.handle)
            observer.handle(observer.context, response, data);
    }
}

enum outcome replica_await(struct replica *replica, struct observer observer, struct error *error)
{
    warden_begin_wait();
    enum outcome outcome = take_reports(replica, observer, error);
    warden_end_wait();
    return outcome;
}

// If sending fails, the wait finds out why.
enum outcome replica_request(struct replica *replica, struct message request, const void *data,
                             struct observer observer, struct error *error)
{
    if (!replica->pid) {
        fail_as(error, replica->was_killed ? ERROR_KILLED : ERROR_OTHER,
                "the replay process has died");
        return OUTCOME_FAILED;
    }
    warden_begin_wait();
    if (send_all(replica->socket, &request, sizeof request))
        send_all(replica->socket, data, request.size);
    warden_end_wait();
    return replica_await(replica, observer, error);
}
