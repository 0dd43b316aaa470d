#include "server/library/children.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { OUTPUT_KEPT = 1 << 20, READ_SIZE = 64 << 10, NICENESS = 5 };

struct child {
    struct child_job job;
    pid_t pid;
    bool abandoned;
    struct buffer output;
};

__attribute__((noreturn)) static void become_child(struct child_job job, int output, pid_t server)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server)
        _exit(EXIT_FAILURE);
    setpgid(0, 0); // Ctrl-C is to reach only the server.
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(job.stdout_file ? job.stdout_file : output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    // A lower priority keeps the server quick to answer while its children work.
    (void)!nice(NICENESS);
    alarm((unsigned)job.seconds);
    job.work(job.context);
    _exit(EXIT_SUCCESS);
}

// Kills a child and waits for it. Returns the signal that ended it, or 0 if it had exited.
static int reap(pid_t pid)
{
    int status = 0;
    kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

struct child *child_start(struct library *library, struct child_job job, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        fail_errno(error, "the library cannot make a pipe");
        return NULL;
    }
    pid_t server = getpid(), pid = fork();
    if (pid == 0)
        become_child(job, ends[1], server);
    if (pid < 0) {
        fail_errno(error, "the library cannot start a process");
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct lws *pipe = lws_adopt_descriptor_vhost(library->vhost, LWS_ADOPT_RAW_FILE_DESC,
                                                  (lws_sock_file_fd_type){.sockfd = ends[0]},
                                                  CHILD_PROTOCOL, NULL);
    if (!pipe) {
        reap(pid);
        fail(error, "the library has too many connections; try again");
        return NULL;
    }
    struct child *child = allocate(sizeof *child);
    *child = (struct child){.job = job, .pid = pid};
    buffer_extend(&child->output, 0);
    lws_set_opaque_user_data(pipe, child);
    return child;
}

void child_abandon(struct child *child)
{
    child->abandoned = true;
    kill(child->pid, SIGKILL);
}

// Keeps the last OUTPUT_KEPT bytes, and returns what read() does.
static ssize_t read_output(struct child *child, int pipe)
{
    char piece[READ_SIZE];
    ssize_t size = read(pipe, piece, sizeof piece);
    if (size <= 0)
        return size;
    struct buffer *output = &child->output;
    if (output->size + (size_t)size > OUTPUT_KEPT) {
        output->size -= READ_SIZE;
        memmove(output->data, output->data + READ_SIZE, output->size);
    }
    buffer_append(output, piece, (size_t)size);
    return size;
}

static void end(struct child *child)
{
    int signal = reap(child->pid);
    if (!child->abandoned)
        child->job.on_end(child->job.context, (const char *)child->output.data, signal);
    free(child->output.data);
    free(child);
}

int child_on_event(struct lws *pipe, enum lws_callback_reasons reason, void *user, void *data,
                   size_t size)
{
    (void)user, (void)data, (void)size;
    if (reason != LWS_CALLBACK_RAW_RX_FILE && reason != LWS_CALLBACK_RAW_CLOSE_FILE)
        return CARRY_ON;
    struct child *child = lws_get_opaque_user_data(pipe);
    if (!child)
        return CARRY_ON;
    if (reason == LWS_CALLBACK_RAW_RX_FILE)
        return read_output(child, lws_get_socket_fd(pipe)) ? CARRY_ON : HANG_UP;
    // libwebsockets closes a pipe on a hang-up even if data is left in it, so the rest is read
    // here.
    while (read_output(child, lws_get_socket_fd(pipe)) > 0)
        continue;
    lws_set_opaque_user_data(pipe, NULL);
    end(child);
    return CARRY_ON;
}
