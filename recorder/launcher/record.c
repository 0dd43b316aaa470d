#include "recorder/launcher/record.h"

#include "base/clock.h"
#include "recorder/descriptors.h"
#include "recorder/launcher/command.h"
#include "recorder/launcher/crash.h"
#include "recorder/launcher/descendants.h"
#include "recorder/launcher/disk.h"
#include "recorder/launcher/group_signals.h"
#include "recorder/launcher/launch.h"
#include "recorder/launcher/processes.h"
#include "store/copy.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// A ring is drained this often, and sooner if it rings. A kill loses at most one flush interval.
enum { DRAIN_INTERVAL_MS = 50, FLUSH_INTERVAL_MS = 400 };

// A daemon must not hold up the job. What the command left running gets a moment to turn out to be
// Node or Java, and a little longer to end if it is.
enum { NEWCOMER_PATIENCE_MS = 250, STRAGGLER_PATIENCE_MS = 1000 };

struct session {
    const struct record_options *options;
    struct destination destination;
    bool has_destination; // until the writer takes it
    struct disk disk, final_disk;
    struct launcher launcher;
    struct processes processes;
    int signals;
    struct witness witness;
    pid_t child;
    pid_list inherited; // children that are not the job's, as after `exec` or `> >(tee log)`
    int status;         // the command's
    bool deserted;      // no process of the job is left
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
           fail(error, "this kernel has no Syscall User Dispatch, or a sandbox refuses it; it came "
                       "with Linux 5.11, and gVisor lacks it");
}

#define WHILE_RECORDING(session, step)                                                             \
    do {                                                                                           \
        if (!(session)->failed && ((session)->failed = !(step)))                                   \
            processes_release(&(session)->processes);                                              \
    } while (0)

static void accept_new_processes(struct session *session)
{
    for (int connection, pid;
         (connection = accept4(session->launcher.socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (peer_is_own_user(connection, &pid))
            WHILE_RECORDING(session,
                            processes_accept(&session->processes, connection, pid, session->error));
        close(connection);
    }
    // Those that cannot be accepted would wait for ever. Closing the socket sends them away.
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
        WHILE_RECORDING(session, fail_errno(session->error, "cannot take on another process"));
        close(session->launcher.socket);
        session->launcher.socket = -1;
    }
}

static void time_out(struct session *session)
{
    if (session->timed_out || session->status != STATUS_UNKNOWN)
        return;
    session->timed_out = true;
    WHILE_RECORDING(session, processes_note_timeout(&session->processes, session->error));
    kill_descendants(&session->inherited);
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
        if (number == TIME_IS_UP_SIGNAL && session->options->is_one_of_many)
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
        if (pid == session->child) {
            session->status = session->timed_out ? STATUS_TIMED_OUT : status_of(wait_status);
            session->ended_ms = steady_ms();
            crash_exits_with(session->status);
        }
        WHILE_RECORDING(session,
                        processes_note_end(&session->processes, pid, wait_status, session->error));
    }
    session->deserted = pid < 0;
    if (session->inherited.count && session->status != STATUS_UNKNOWN) {
        pid_list left = own_children(&session->inherited);
        session->deserted = left.count <= (session->witness.pid != 0);
        free(left.items);
    }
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

// A file that is copied to another disk in the end must fit there too.
static uint64_t room_on_disk(const struct session *session, uint64_t stored_size)
{
    uint64_t room = stored_size + disk_spare(&session->disk);
    return session->final_disk.device == session->disk.device
               ? room
               : MIN(room, disk_spare(&session->final_disk));
}

// A job that uses up its reserve gets the recording's space too.
static void watch_disk(struct session *session)
{
    struct processes *processes = &session->processes;
    if (!processes->writer)
        return;
    uint64_t size = writer_stored_size(processes->writer);
    processes->disk_limit = MAX(room_on_disk(session, size), 1);
    if (session->status != STATUS_UNKNOWN || !disk_needs_back(&session->disk, size))
        return;
    session->failed = true;
    fail(session->error, "the job needed the disk, so the recording was removed");
    processes_release(processes);
    writer_discard(processes->writer);
    processes->writer = NULL;
}

static bool has_passed(const struct session *session)
{
    return session->status == 0 && !session->cancelled;
}

static bool is_over(const struct session *session)
{
    if (session->status == STATUS_UNKNOWN)
        return false;
    if (session->deserted || session->failed ||
        (has_passed(session) && session->options->keep != KEEP_ALWAYS))
        return true;
    return steady_ms() - session->ended_ms >= (processes_any_running(&session->processes)
                                                   ? STRAGGLER_PATIENCE_MS
                                                   : NEWCOMER_PATIENCE_MS);
}

static void follow_command(struct session *session)
{
    for (bool last = false; !last;) {
        struct pollfd watched[] = {{session->launcher.socket, POLLIN}, {session->signals, POLLIN}};
        poll(watched, COUNT_OF(watched), DRAIN_INTERVAL_MS);
        accept_new_processes(session);
        pass_on_signals(session);
        reap_children(session);
        watch_disk(session);
        int64_t limit_ms = session->options->timeout_ms;
        if (limit_ms && steady_ms() - session->started_ms >= limit_ms)
            time_out(session);
        last = is_over(session);
        WHILE_RECORDING(session, processes_drain(&session->processes, last, session->error));
        if (!last)
            flush_if_due(session);
    }
}

// Without a descriptor, signals are not passed on, but the command is still waited for.
static void take_signals(struct session *session, sigset_t *original)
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

static bool prepare_file(struct session *session)
{
    const struct record_options *options = session->options;
    session->disk = disk_under(options->path);
    session->final_disk = disk_under(options->final_path ?: options->path);
    if (room_on_disk(session, 0) < (options->pack ? LEAST_PACKED_FILE_SIZE : LEAST_FILE_SIZE))
        return fail(session->error, "the disk is nearly full, and what is left is for the job");
    session->has_destination =
        destination_open(&session->destination, options->path, options->overwrite, session->error);
    return session->has_destination;
}

// Each recorded process takes one. The command has started, so it keeps the limit that it was
// given.
static void allow_most_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

// The file is laid out while the command starts.
static bool run_command(struct session *session, const sigset_t *mask)
{
    session->inherited = own_children(&(pid_list){0});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    session->started_ms = session->flushed_ms = steady_ms();
    int failure = command_start(session->options->command,
                                session->failed ? NULL : session->launcher.relay_path, mask,
                                &session->child, session->error);
    if (failure) {
        session->status = failure;
        session->deserted = true;
        return false;
    }
    crash_awaits(session->child);
    allow_most_descriptors();
    witness_start(&session->witness); // only now, since the command has missed what came earlier
    WHILE_RECORDING(session, (session->processes.writer = create_file(session)));
    follow_command(session);
    witness_dismiss(&session->witness);
    return true;
}

// The job may have removed a file that is written in place, but we still have it open.
static bool restore_file(struct session *session)
{
    const char *path = session->options->path;
    if (access(path, F_OK) == 0)
        return true;
    make_folders_above(path);
    struct reader *reader = writer_read_back(session->processes.writer, session->error);
    struct writer *copy =
        reader ? copy_recording(reader, path, false, &(struct edits){0}, session->error) : NULL;
    bool restored = copy && writer_flush(copy, reader_run(reader)->duration_ms, session->error);
    writer_close(copy);
    reader_close(reader);
    return restored;
}

// Says whether there is a file.
static bool close_file(struct session *session)
{
    struct processes *processes = &session->processes;
    if (session->has_destination)
        destination_close(&session->destination, false);
    if (!processes->writer)
        return false;
    bool is_wanted =
        processes->list.count && !(session->options->keep == KEEP_FAILED && has_passed(session));
    if (is_wanted)
        WHILE_RECORDING(session,
                        writer_finish(processes->writer, steady_ms() - session->started_ms,
                                      session->status, processes->complete, session->error) &&
                            restore_file(session));
    if (is_wanted && (!session->failed || session->flushed) &&
        access(session->options->path, F_OK) == 0) {
        writer_close(processes->writer);
        return true;
    }
    writer_discard(processes->writer);
    return false;
}

// False if there is anything to warn of.
static bool judge_recording(const struct session *session)
{
    const struct processes *processes = &session->processes;
    const char *command = session->options->command[0];
    struct error *error = session->error;
    if (session->failed)
        return fail(error, "%s ran %sunrecorded: %s", command, processes->list.count ? "on " : "",
                    error->text);
    if (processes->is_disk_full)
        return fail(error, "%s ran on unrecorded: what is left of the disk is for the job",
                    command);
    if (processes->refused && !processes->list.count)
        return fail(error, "%s ran unrecorded: %s", command, processes->refusal.text);
    if (processes->refused)
        return fail(error, "%d process%s ran unrecorded: %s", processes->refused,
                    processes->refused == 1 ? "" : "es", processes->refusal.text);
    if (!processes->list.count)
        return fail(
            error,
            "%s started no Node or Java process that reprise could enter, so nothing was recorded",
            command);
    return true;
}

bool record_command(const struct record_options *options, struct record_result *result,
                    struct error *error)
{
    struct session session = {
        .options = options,
        .launcher = {.agent_file = -1, .socket = -1},
        .processes = {options, .handshakes.tree_file = -1, .originals.listener = options->listener,
                      .complete = true},
        .status = STATUS_UNKNOWN,
        .error = error,
    };
    sigset_t original_mask;
    take_signals(&session, &original_mask);
    session.failed = !options->path || !kernel_can_record(error) || !prepare_file(&session) ||
                     !handshake_server_open(&session.processes.handshakes, options, error) ||
                     !launcher_open(&session.launcher, error);
    bool has_run = run_command(&session, &original_mask);
    bool has_file = close_file(&session);
    *result = (struct record_result){.status = session.status,
                                     .has_run = has_run,
                                     .cancelled = session.cancelled,
                                     .has_file = has_file,
                                     .has_gaps = session.failed || session.processes.has_gaps};
    bool recorded = has_run && judge_recording(&session);
    free(session.inherited.items);
    free(session.processes.list.items);
    originals_free(&session.processes.originals);
    launcher_close(&session.launcher, session.deserted);
    handshake_server_close(&session.processes.handshakes);
    disk_free(&session.disk);
    disk_free(&session.final_disk);
    witness_stop(&session.witness);
    close(session.signals);
    return recorded;
}
