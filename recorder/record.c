#include "recorder/record.h"

#include "recorder/admission.h"
#include "recorder/descriptors.h"
#include "recorder/drain.h"
#include "recorder/launch.h"
#include "store/clock.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// A ring is drained this often, and sooner if it rings. A kill loses at most one flush interval.
enum { DRAIN_INTERVAL_MS = 50, FLUSH_INTERVAL_MS = 400 };

struct recorded {
    struct drain drain; // its ring is NULL once the process is over
    int pid;
};

struct session {
    const struct record_options *options;
    struct launcher launcher;
    struct reception reception;
    struct writer *writer;
    int signals;
    pid_t child;
    int status; // the command's
    ARRAY(struct recorded) processes;
    int64_t started_ms, flushed_ms;
    bool complete;

    // The first failure of reprise itself. After it nothing more is recorded.
    bool failed;
    struct error *error;
    struct error refusal; // why the last Node to be turned away was
};

bool kernel_can_record(struct error *error)
{
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0 ||
           fail(error, "this kernel has no Syscall User Dispatch, which came with Linux 5.11");
}

static void check(struct session *session, bool succeeded)
{
    if (succeeded || session->failed)
        return;
    session->failed = true;
    ARRAY_EACH (process, &session->processes)
        if (process->drain.ring)
            drain_close(&process->drain);
}

static void warn(struct session *session, int process, char *text)
{
    session->complete = false;
    session->options->warn(text);
    check(session, writer_add_warning(session->writer, process, text, session->error));
    free(text);
}

static void admit_connection(struct session *session, int connection, int pid)
{
    struct admission admission;
    if (admit(&session->reception, connection, pid, &admission, &session->refusal)) {
        admission.process.id = (int)session->processes.count + 1;
        struct drain drain = {admission.ring, admission.process.id};
        ARRAY_PUSH(&session->processes, (struct recorded){drain, pid});
        check(session, admission_store(&admission, session->writer, session->error));
    } else if (pid != session->child) {
        warn(session, 0, format_text("pid %d runs unrecorded: %s", pid, session->refusal.text));
    }
    admission_free(&admission);
}

static void admit_newcomers(struct session *session)
{
    for (int connection, pid;
         (connection = accept4(session->launcher.socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (!session->failed && peer_is_own_user(connection, &pid))
            admit_connection(session, connection, pid);
        close(connection);
    }
}

// `status` is the one that we saw it end with, if any.
static void end_process(struct session *session, struct recorded *process, int status)
{
    struct ring *ring = process->drain.ring;
    int id = process->drain.process;
    if (status == STATUS_UNKNOWN)
        status = ring->exit_status - 1;
    bool complete = !ring->abandoned && status != STATUS_UNKNOWN;
    session->complete &= complete;
    drain_close(&process->drain);
    check(session, writer_end_process(session->writer, id, status, complete, session->error));
}

static void drain_process(struct session *session, struct recorded *process)
{
    struct ring *ring = process->drain.ring;
    bool abandoned = ring->abandoned, exited = ring->exit_status;
    check(session, drain_ring(&process->drain, session->writer, session->error));
    if (abandoned && !session->failed)
        warn(session, process->drain.process,
             format_text("the recording of process %d stops here, and it runs on unrecorded: %.*s",
                         process->drain.process, (int)sizeof ring->reason, ring->reason));
    if (session->failed)
        return;
    if (process->pid == session->child && session->status != STATUS_UNKNOWN)
        end_process(session, process, session->status);
    else if (abandoned || exited || session->status != STATUS_UNKNOWN)
        end_process(session, process, STATUS_UNKNOWN);
}

// The terminal sends its signals to the command too, so only those from a process are passed on.
static void take_signals(struct session *session)
{
    struct signalfd_siginfo signal;
    while (read(session->signals, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        bool ours = number == SIGCHLD || number == DOORBELL_SIGNAL || number == SIGPIPE ||
                    number == SIGXFSZ;
        if (!ours && (signal.ssi_code <= 0 || number == SIGHUP))
            kill(session->child, number);
    }
    int status;
    if (waitpid(session->child, &status, WNOHANG) == session->child)
        session->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void follow_command(struct session *session)
{
    while (session->status == STATUS_UNKNOWN) {
        struct pollfd watched[] = {{session->launcher.socket, POLLIN}, {session->signals, POLLIN}};
        poll(watched, COUNT_OF(watched), DRAIN_INTERVAL_MS);
        admit_newcomers(session);
        take_signals(session);
        ARRAY_EACH (process, &session->processes)
            if (process->drain.ring)
                drain_process(session, process);

        int64_t now = steady_ms();
        if (!session->failed && session->processes.count &&
            now - session->flushed_ms >= FLUSH_INTERVAL_MS) {
            check(session,
                  writer_flush(session->writer, now - session->started_ms, session->error));
            session->flushed_ms = now;
        }
    }
}

static bool run_command(struct session *session)
{
    static const int taken[] = {SIGCHLD, DOORBELL_SIGNAL, SIGPIPE, SIGXFSZ, SIGHUP,
                                SIGINT,  SIGQUIT,         SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, original;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&signals, taken[i]);
    signal(SIGCHLD, SIG_DFL); // if it is ignored, the kernel throws the command's status away
    sigprocmask(SIG_BLOCK, &signals, &original);
    session->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (session->signals < 0)
        return fail_errno(session->error, "cannot watch for signals");

    session->started_ms = session->flushed_ms = steady_ms();
    bool started = launcher_start(&session->launcher, session->options->command, &original,
                                  &session->child, session->error);
    if (started)
        follow_command(session);
    close(session->signals);
    return started;
}

static bool finish_file(struct session *session)
{
    const char *command = session->options->command[0];
    if (session->failed)
        return fail(session->error, "%s; %s ran on unrecorded", session->error->text, command);
    if (!session->processes.count && *session->refusal.text)
        return fail(session->error, "%s ran unrecorded: %s", command, session->refusal.text);
    if (!session->processes.count)
        return fail(session->error,
                    "%s started no Node process that reprise could enter, so nothing was recorded",
                    command);
    return writer_finish(session->writer, steady_ms() - session->started_ms, session->status,
                         session->complete, session->error);
}

static struct writer *create_file(const struct record_options *options, struct error *error)
{
    struct run run = {
        .command.items = options->command,
        .recorder = "reprise " REPRISE_VERSION,
        .started_ms = wall_ms(),
    };
    while (options->command[run.command.count])
        run.command.count++;
    return writer_create(options->path, options->overwrite, &run, error);
}

bool record_command(const struct record_options *options, int *status, struct error *error)
{
    struct session session = {
        .options = options, .status = STATUS_UNKNOWN, .complete = true, .error = error};
    bool recorded = false;
    *status = STATUS_UNKNOWN;
    if (!reception_open(&session.reception, error))
        return false;
    if (!launcher_open(&session.launcher, error) || !(session.writer = create_file(options, error)))
        goto close_launcher;

    recorded = run_command(&session) && finish_file(&session);
    *status = session.status;
    if (recorded || session.flushed_ms > session.started_ms)
        writer_close(session.writer);
    else
        writer_discard(session.writer);
    free(session.processes.items);
close_launcher:
    launcher_close(&session.launcher);
    reception_close(&session.reception);
    return recorded;
}
