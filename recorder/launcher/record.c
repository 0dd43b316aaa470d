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

// A ring is drained this often, and sooner if its agent signals. A kill loses at most one flush
// interval.
enum { DRAIN_INTERVAL_MS = 50, FLUSH_INTERVAL_MS = 400 };

// A daemon must not hold up the job. A process that the command left running gets a moment to start
// its handshake, and a recorded one gets a little longer to end.
enum { NEW_PROCESS_WAIT_MS = 250, LAST_PROCESS_WAIT_MS = 1000 };

struct job {
    const struct record_options *options;
    struct output_file destination;
    bool has_destination; // until the writer takes it
    struct disk disk, final_disk;
    struct launcher launcher;
    struct processes processes;
    int signals;
    struct group_detector detector;
    pid_t child;
    pid_list inherited; // children that are not the job's, as after `exec` or `> >(tee log)`
    int status;         // the command's
    bool all_ended;     // no process of the job is left
    bool cancelled, timed_out;
    int64_t started_ms, flushed_ms, ended_ms;
    bool flushed;

    // The first failure of reprise itself. After it nothing more is recorded.
    bool failed;
    struct error *error;
};

bool record_check_kernel(struct error *error)
{
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0 ||
           fail(error, "this kernel has no Syscall User Dispatch, or a sandbox refuses it; it came "
                       "with Linux 5.11, and gVisor lacks it");
}

// Runs a step unless recording has failed. If the step fails, the processes run on unrecorded.
#define WHILE_RECORDING(job, step)                                                                 \
    do {                                                                                           \
        if (!(job)->failed && !(step)) {                                                           \
            (job)->failed = true;                                                                  \
            processes_release(&(job)->processes);                                                  \
        }                                                                                          \
    } while (0)

static void accept_new_processes(struct job *job)
{
    for (int connection, pid;
         (connection = accept4(job->launcher.socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (peer_is_own_user(connection, &pid))
            WHILE_RECORDING(job, processes_accept(&job->processes, connection, pid, job->error));
        close(connection);
    }
    // A process that cannot be accepted would wait for ever. Closing the socket lets it run
    // unrecorded.
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
        WHILE_RECORDING(job, fail_errno(job->error, "cannot take on another process"));
        close(job->launcher.socket);
        job->launcher.socket = -1;
    }
}

static void time_out(struct job *job)
{
    if (job->timed_out || job->status != STATUS_UNKNOWN)
        return;
    job->timed_out = true;
    WHILE_RECORDING(job, processes_note_timeout(&job->processes, job->error));
    descendants_kill(&job->inherited);
}

// A signal to the whole process group reaches the command by itself, unless the command has left
// the group.
static bool command_got(struct job *job, const struct signalfd_siginfo *signal)
{
    return group_detector_saw(&job->detector, (int)signal->ssi_signo, (pid_t)signal->ssi_pid) &&
           getpgid(job->child) == getpgrp();
}

static void pass_on_signals(struct job *job)
{
    struct signalfd_siginfo signal;
    while (read(job->signals, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        bool ours = number == SIGCHLD || number == DOORBELL_SIGNAL || number == SIGPIPE ||
                    number == SIGXFSZ;
        job->cancelled |= number == SIGINT || number == SIGTERM || number == SIGHUP;
        if (number == TIME_IS_UP_SIGNAL && job->options->is_one_of_many)
            time_out(job);
        else if (!ours && job->status == STATUS_UNKNOWN && !command_got(job, &signal))
            kill(job->child, number);
    }
}

// reprise is a subreaper, so this reaps the job's orphans too.
static void reap_children(struct job *job)
{
    int wait_status;
    pid_t pid;
    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
        if (pid == job->child) {
            job->status = job->timed_out ? STATUS_TIMED_OUT : processes_exit_status(wait_status);
            job->ended_ms = steady_ms();
            crash_exits_with(job->status);
        }
        WHILE_RECORDING(job, processes_note_end(&job->processes, pid, wait_status, job->error));
    }
    job->all_ended = pid < 0;
    if (job->inherited.count && job->status != STATUS_UNKNOWN) {
        pid_list left = descendants_children(&job->inherited);
        job->all_ended = left.count <= (job->detector.pid != 0);
        free(left.items);
    }
}

static void flush_if_due(struct job *job)
{
    int64_t now = steady_ms();
    if (!job->processes.list.count || now - job->flushed_ms < FLUSH_INTERVAL_MS)
        return;
    WHILE_RECORDING(job, writer_flush(job->processes.writer, now - job->started_ms, job->error));
    job->flushed |= !job->failed;
    job->flushed_ms = now;
}

// A file that is copied to another disk in the end must fit there too.
static uint64_t room_on_disk(const struct job *job, uint64_t stored_size)
{
    uint64_t room = stored_size + disk_spare(&job->disk);
    return job->final_disk.device == job->disk.device ? room
                                                      : MIN(room, disk_spare(&job->final_disk));
}

// If the job uses up its reserve of the disk, the recording is removed to give it more.
static void watch_disk(struct job *job)
{
    struct processes *processes = &job->processes;
    if (!processes->writer)
        return;
    uint64_t size = writer_stored_size(processes->writer);
    processes->disk_limit = MAX(room_on_disk(job, size), 1);
    if (job->status != STATUS_UNKNOWN || !disk_needs_back(&job->disk, size))
        return;
    job->failed = true;
    fail(job->error, "the job needed the disk, so the recording was removed");
    processes_release(processes);
    writer_discard(processes->writer);
    processes->writer = NULL;
}

static bool has_passed(const struct job *job)
{
    return job->status == 0 && !job->cancelled;
}

static bool is_over(const struct job *job)
{
    if (job->status == STATUS_UNKNOWN)
        return false;
    if (job->all_ended || job->failed || (has_passed(job) && job->options->keep != KEEP_ALWAYS))
        return true;
    return steady_ms() - job->ended_ms >=
           (processes_any_running(&job->processes) ? LAST_PROCESS_WAIT_MS : NEW_PROCESS_WAIT_MS);
}

static void follow_command(struct job *job)
{
    for (bool last = false; !last;) {
        struct pollfd watched[] = {{job->launcher.socket, POLLIN}, {job->signals, POLLIN}};
        poll(watched, COUNT_OF(watched), DRAIN_INTERVAL_MS);
        accept_new_processes(job);
        pass_on_signals(job);
        reap_children(job);
        watch_disk(job);
        int64_t limit_ms = job->options->timeout_ms;
        if (limit_ms && steady_ms() - job->started_ms >= limit_ms)
            time_out(job);
        last = is_over(job);
        WHILE_RECORDING(job, processes_drain(&job->processes, last, job->error));
        if (!last)
            flush_if_due(job);
    }
}

// If signalfd fails, signals are not passed on, but the command is still waited for.
static void take_signals(struct job *job, sigset_t *original)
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
    job->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static struct writer *create_file(struct job *job)
{
    const struct record_options *options = job->options;
    struct error *error = job->error;
    struct run run = {
        .command.items = options->command,
        .recorder = "reprise " REPRISE_VERSION,
        .started_ms = wall_ms(),
    };
    while (options->command[run.command.count])
        run.command.count++;
    struct writer *writer = writer_create_in(job->destination, &run, error);
    job->has_destination = false;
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

static bool prepare_file(struct job *job)
{
    const struct record_options *options = job->options;
    job->disk = disk_under(options->path);
    job->final_disk = disk_under(options->final_path ?: options->path);
    if (room_on_disk(job, 0) < (options->pack ? LEAST_PACKED_FILE_SIZE : LEAST_FILE_SIZE))
        return fail(job->error, "the disk is nearly full, and what is left is for the job");
    job->has_destination =
        output_file_open(&job->destination, options->path, options->overwrite, job->error);
    return job->has_destination;
}

// Each recorded process needs a descriptor. The command has started by now, so it keeps the limit
// that it was given.
static void allow_most_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

// The file is created after the command has been started, so that the two overlap.
static bool run_command(struct job *job, const sigset_t *mask)
{
    job->inherited = descendants_children(&(pid_list){0});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    job->started_ms = job->flushed_ms = steady_ms();
    int failure =
        command_start(job->options->command, job->failed ? NULL : job->launcher.relay_path, mask,
                      &job->child, job->error);
    if (failure) {
        job->status = failure;
        job->all_ended = true;
        return false;
    }
    crash_awaits(job->child);
    allow_most_descriptors();
    group_detector_start(
        &job->detector); // only now, since the command cannot have got earlier signals
    WHILE_RECORDING(job, (job->processes.writer = create_file(job)));
    follow_command(job);
    group_detector_kill(&job->detector);
    return true;
}

// The job may have removed a file that is written in place, but we still have it open.
static bool restore_file(struct job *job)
{
    const char *path = job->options->path;
    if (access(path, F_OK) == 0)
        return true;
    disk_make_folders(path);
    struct reader *reader = writer_read_back(job->processes.writer, job->error);
    struct writer *copy =
        reader ? copy_recording(reader, path, false, &(struct edits){0}, job->error) : NULL;
    bool restored = copy && writer_flush(copy, reader_run(reader)->duration_ms, job->error);
    writer_close(copy);
    reader_close(reader);
    return restored;
}

// Says whether there is a file.
static bool close_file(struct job *job)
{
    struct processes *processes = &job->processes;
    if (job->has_destination)
        output_file_close(&job->destination, false);
    if (!processes->writer)
        return false;
    bool is_wanted =
        processes->list.count && !(job->options->keep == KEEP_FAILED && has_passed(job));
    if (is_wanted)
        WHILE_RECORDING(job, writer_finish(processes->writer, steady_ms() - job->started_ms,
                                           job->status, processes->complete, job->error) &&
                                 restore_file(job));
    if (is_wanted && (!job->failed || job->flushed) && access(job->options->path, F_OK) == 0) {
        writer_close(processes->writer);
        return true;
    }
    writer_discard(processes->writer);
    return false;
}

// Gives false, with the warning as the error, if the recording is not complete.
static bool check_recording(const struct job *job)
{
    const struct processes *processes = &job->processes;
    const char *command = job->options->command[0];
    struct error *error = job->error;
    if (job->failed)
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
    if (!processes->list.count && processes->build_tools.count)
        return fail(error,
                    "%s started no JVM for tests or a program, so nothing was recorded; "
                    "--build-tools records those of the build itself",
                    command);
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
    struct job job = {
        .options = options,
        .launcher = {.agent_file = -1, .socket = -1},
        .processes = {.options = options,
                      .handshakes.tree_file = -1,
                      .capture.listener = options->listener,
                      .complete = true},
        .status = STATUS_UNKNOWN,
        .error = error,
    };
    sigset_t original_mask;
    take_signals(&job, &original_mask);
    job.failed = !options->path || !record_check_kernel(error) || !prepare_file(&job) ||
                 !handshake_server_open(&job.processes.handshakes, options, error) ||
                 !launcher_open(&job.launcher, error);
    bool has_run = run_command(&job, &original_mask);
    bool has_file = close_file(&job);
    *result = (struct record_result){.status = job.status,
                                     .has_run = has_run,
                                     .cancelled = job.cancelled,
                                     .has_file = has_file,
                                     .has_gaps = job.failed || job.processes.has_gaps};
    bool recorded = has_run && check_recording(&job);
    free(job.inherited.items);
    free(job.processes.list.items);
    free(job.processes.build_tools.items);
    capture_free(&job.processes.capture);
    group_detector_stop(&job.detector);
    launcher_close(&job.launcher, job.all_ended);
    handshake_server_close(&job.processes.handshakes);
    disk_free(&job.disk);
    disk_free(&job.final_disk);
    close(job.signals);
    return recorded;
}
