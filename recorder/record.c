#include "recorder/record.h"

#include "recorder/descendants.h"
#include "recorder/descriptors.h"
#include "recorder/launch.h"
#include "recorder/processes.h"
#include "recorder/witness.h"
#include "store/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

// A ring is drained this often, and sooner if it rings. A kill loses at most one flush interval.
enum { DRAIN_INTERVAL_MS = 50, FLUSH_INTERVAL_MS = 400 };

// How long what the command left running may take to end. A daemon must not hold up the job.
enum { STRAGGLER_PATIENCE_MS = 2000 };

struct session {
    const struct record_options *options;
    struct destination destination;
    bool has_destination; // until the writer takes it
    struct launcher launcher;
    struct processes processes;
    int signals;
    struct witness witness;
    pid_t child;
    int status;    // the command's
    bool deserted; // no process is left below us
    bool cancelled, timed_out;
    int64_t started_ms, flushed_ms, ended_ms;
    bool flushed;

    // The first failure of reprise itself. After it nothing more is recorded.
    bool failed;
    struct error *error;
};

bool kernel_can_record(struct error *error)
{
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0 ||
           fail(error, "this kernel has no Syscall User Dispatch, which came with Linux 5.11");
}

#define WHILE_RECORDING(session, step)                                                             \
    do {                                                                                           \
        if (!(session)->failed && ((session)->failed = !(step)))                                   \
            processes_release(&(session)->processes);                                              \
    } while (0)

static void admit_newcomers(struct session *session)
{
    for (int connection, pid;
         (connection = accept4(session->launcher.socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (peer_is_own_user(connection, &pid))
            WHILE_RECORDING(session, processes_admit(&session->processes, connection, pid,
                                                     pid == session->child, session->error));
        close(connection);
    }
}

static void time_out(struct session *session)
{
    if (session->timed_out || session->status != STATUS_UNKNOWN)
        return;
    session->timed_out = true;
    WHILE_RECORDING(session, processes_note_timeout(&session->processes, session->error));
    kill_descendants();
}

// What is sent to the group reaches the command by itself, unless that has left the group.
static bool command_got(struct session *session, const struct signalfd_siginfo *signal)
{
    return witness_saw(&session->witness, (int)signal->ssi_signo, (pid_t)signal->ssi_pid) &&
           getpgid(session->child) == getpgrp();
}

static void pass_on_signals(struct session *session)
{
    struct signalfd_siginfo signal;
    while (read(session->signals, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        bool ours = number == SIGCHLD || number == DOORBELL_SIGNAL || number == SIGPIPE ||
                    number == SIGXFSZ;
        session->cancelled |= number == SIGINT || number == SIGTERM || number == SIGHUP;
        if (number == TIME_IS_UP_SIGNAL)
            time_out(session);
        else if (!ours && session->status == STATUS_UNKNOWN && !command_got(session, &signal))
            kill(session->child, number);
    }
}

// Orphans come to us too.
static void reap_children(struct session *session)
{
    int wait_status;
    pid_t pid;
    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
        WHILE_RECORDING(session,
                        processes_note_end(&session->processes, pid, wait_status, session->error));
        if (pid == session->child) {
            session->status = session->timed_out ? STATUS_TIMED_OUT : status_of(wait_status);
            session->ended_ms = steady_ms();
        }
    }
    session->deserted = pid < 0;
}

static void flush_if_due(struct session *session)
{
    int64_t now = steady_ms();
    if (!session->processes.list.count || now - session->flushed_ms < FLUSH_INTERVAL_MS)
        return;
    WHILE_RECORDING(session, writer_flush(session->processes.writer, now - session->started_ms,
                                          session->error));
    session->flushed |= !session->failed;
    session->flushed_ms = now;
}

static void follow_command(struct session *session)
{
    for (bool last = false; !last;) {
        struct pollfd watched[] = {{session->launcher.socket, POLLIN}, {session->signals, POLLIN}};
        poll(watched, COUNT_OF(watched), DRAIN_INTERVAL_MS);
        admit_newcomers(session);
        pass_on_signals(session);
        reap_children(session);
        int64_t limit_ms = session->options->timeout_ms;
        if (limit_ms && steady_ms() - session->started_ms >= limit_ms)
            time_out(session);
        last = session->status != STATUS_UNKNOWN &&
               (session->deserted || session->failed ||
                steady_ms() - session->ended_ms >= STRAGGLER_PATIENCE_MS);
        WHILE_RECORDING(session, processes_drain(&session->processes, last, session->error));
        if (!last)
            flush_if_due(session);
    }
}

static bool take_signals(struct session *session, sigset_t *original)
{
    static const int taken[] = {SIGCHLD, DOORBELL_SIGNAL, SIGPIPE,          SIGXFSZ,
                                SIGHUP,  SIGINT,          SIGQUIT,          SIGTERM,
                                SIGUSR1, SIGUSR2,         TIME_IS_UP_SIGNAL};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&signals, taken[i]);
    signal(SIGCHLD, SIG_DFL); // if it is ignored, the kernel throws the command's status away
    sigprocmask(SIG_BLOCK, &signals, original);
    session->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return session->signals >= 0 || fail_errno(session->error, "cannot watch for signals");
}

static struct writer *create_file(struct session *session)
{
    const struct record_options *options = session->options;
    struct error *error = session->error;
    struct run run = {
        .command.items = options->command,
        .recorder = "reprise " REPRISE_VERSION,
        .started_ms = wall_ms(),
    };
    while (options->command[run.command.count])
        run.command.count++;
    struct writer *writer = writer_create_in(session->destination, &run, error);
    session->has_destination = false;
    char *seed = format_text("%" PRIu64, options->chaos_seed);
    // The name is taken at once. A file that is to be overwritten stays until there is a new one.
    if (writer && ((options->chaotic && !writer_add_fact(writer, 0, FACT_CHAOS, seed, error)) ||
                   (!options->overwrite && !writer_flush(writer, 0, error)))) {
        writer_discard(writer);
        writer = NULL;
    }
    free(seed);
    return writer;
}

// The file is laid out while the command starts.
static bool run_command(struct session *session, const sigset_t *mask)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    session->started_ms = session->flushed_ms = steady_ms();
    if (!start_command(session->options->command,
                       session->failed ? NULL : session->launcher.agent_path, mask, &session->child,
                       session->error))
        return false;
    witness_start(&session->witness); // only now, since the command has missed what came earlier
    WHILE_RECORDING(session, (session->processes.writer = create_file(session)));
    follow_command(session);
    witness_dismiss(&session->witness);
    return true;
}

static bool is_dropped(const struct session *session)
{
    return session->options->drops_pass && session->status == 0 && !session->cancelled;
}

static bool finish_file(struct session *session)
{
    const char *command = session->options->command[0];
    if (session->failed)
        return fail(session->error, "%s; %s ran on unrecorded", session->error->text, command);
    if (!session->processes.list.count && *session->processes.refusal.text)
        return fail(session->error, "%s ran unrecorded: %s", command,
                    session->processes.refusal.text);
    if (!session->processes.list.count)
        return fail(
            session->error,
            "%s started no Node or Java process that reprise could enter, so nothing was recorded",
            command);
    return is_dropped(session) ||
           writer_finish(session->processes.writer, steady_ms() - session->started_ms,
                         session->status, session->processes.complete, session->error);
}

static bool disk_is_full(const char *path)
{
    char *copy = copy_text(path);
    struct statvfs disk;
    bool full = statvfs(dirname(copy), &disk) == 0 && disk.f_blocks && !disk.f_bavail;
    free(copy);
    return full && access(path, F_OK) != 0;
}

// A mistake in the path is for the user to mend first. Anything else must not keep the command from
// running.
bool record_command(const struct record_options *options, struct record_result *result,
                    struct error *error)
{
    struct session session = {
        .options = options,
        .launcher = {.agent_file = -1, .socket = -1},
        .processes = {options, .reception.tree_file = -1,
                      .originals = {.max_size = options->max_size, .listener = options->listener},
                      .complete = true},
        .status = STATUS_UNKNOWN,
        .error = error,
    };
    *result = (struct record_result){STATUS_UNKNOWN};
    sigset_t original_mask;
    if (!take_signals(&session, &original_mask))
        return false;
    session.has_destination =
        destination_open(&session.destination, options->path, options->overwrite, error);
    bool recorded = false;
    if (session.has_destination || disk_is_full(options->path)) {
        session.failed = !session.has_destination || !kernel_can_record(error) ||
                         !reception_open(&session.processes.reception, options, error) ||
                         !launcher_open(&session.launcher, error);
        recorded = run_command(&session, &original_mask) && finish_file(&session);
    }
    *result = (struct record_result){session.status, session.cancelled};
    if (session.has_destination)
        destination_close(&session.destination, false);
    if (session.processes.writer)
        (recorded || session.flushed ? writer_close : writer_discard)(session.processes.writer);
    free(session.processes.list.items);
    originals_free(&session.processes.originals);
    launcher_close(&session.launcher);
    reception_close(&session.processes.reception);
    witness_stop(&session.witness);
    close(session.signals);
    return recorded;
}
