#include "recorder/launcher/attempts.h"

#include "recorder/launcher/group_signals.h"
#include "store/output_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

// A slot lies in memory that is shared with the process that makes the attempt.
struct slot {
    pid_t pid; // or 0
    char *path;
    FILE *out, *err; // NULL unless they are held back; one file if they go to one
    sigset_t missed; // the signals that were already pending when it started
    struct attempt attempt;
    bool has_finished;
    struct error error;
};

struct series {
    const struct attempts *attempts;
    char *target;              // where the run that is kept goes, or NULL
    struct slot *slots, *last; // the one that ended the series
    sigset_t original_mask;
    struct group_detector detector;
    int started, running, made;
    int cancelled_by; // a signal, or 0
    struct error recording_error;
};

static bool outputs_are_one(void)
{
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

// Prefers a file on disk, and falls back on one in memory.
static FILE *private_file(void)
{
    int file =
        open(getenv("TMPDIR") ?: P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return fdopen(file >= 0 ? file : memfd_create("reprise-output", MFD_CLOEXEC), "w+");
}

static bool hold_output_back(struct slot *slot)
{
    slot->out = private_file();
    slot->err = outputs_are_one() ? slot->out : private_file();
    return slot->out && slot->err;
}

static void copy_stream(FILE *from, FILE *to)
{
    char piece[BUFSIZ];
    rewind(from);
    for (size_t size; (size = fread(piece, 1, sizeof piece, from));)
        fwrite(piece, 1, size, to);
    fflush(to);
}

static void show_output(const struct slot *slot)
{
    if (slot->out)
        copy_stream(slot->out, stdout);
    if (slot->err && slot->err != slot->out)
        copy_stream(slot->err, stderr);
}

static void clear(struct slot *slot)
{
    if (slot->err && slot->err != slot->out)
        fclose(slot->err);
    if (slot->out)
        fclose(slot->out);
    free(slot->path);
    *slot = (struct slot){0};
}

__attribute__((noreturn)) static void run_attempt(const struct series *series, struct slot *slot)
{
    if (slot->out) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(fileno(slot->out), STDOUT_FILENO);
        dup2(fileno(slot->err), STDERR_FILENO);
    }
    sigprocmask(SIG_SETMASK, &series->original_mask, NULL);
    const struct attempts *attempts = series->attempts;
    attempts->make(attempts->context, slot->path, &slot->attempt);
    slot->has_finished = true;
    _exit(0);
}

static void end_series(struct series *series, struct slot *last)
{
    series->last = last;
    for (int i = 0; i < series->attempts->at_once; i++)
        if (series->slots[i].pid)
            kill(series->slots[i].pid, TIME_IS_UP_SIGNAL);
}

static void start(struct series *series, struct slot *slot)
{
    const struct attempts *attempts = series->attempts;
    bool overlaps = attempts->at_once > 1;
    slot->attempt.number = ++series->started;
    if (attempts->path)
        slot->path = overlaps ? format_text("%s.run-%d", series->target, series->started)
                              : copy_text(attempts->path);
    attempts->announce(attempts->context, series->started);
    pid_t pid = !overlaps || hold_output_back(slot) ? fork() : -1;
    if (pid == 0)
        run_attempt(series, slot);
    if (pid < 0) {
        fail_errno(&slot->error, "cannot start run %d", series->started);
        end_series(series, slot);
        return;
    }
    slot->pid = pid;
    sigpending(&slot->missed);
    series->running++;
}

static void reap(struct series *series, struct slot *slot)
{
    int status;
    if (!slot->pid || waitpid(slot->pid, &status, WNOHANG) <= 0)
        return;
    slot->pid = 0;
    series->running--;
    if (series->last) {
        if (slot->attempt.result.has_file)
            unlink(slot->path);
        clear(slot);
        return;
    }
    series->made++;
    if (!slot->has_finished && WIFEXITED(status)) {
        // Its recorder has crashed, said so, and exited as the command did.
        slot->has_finished = true;
        slot->attempt.is_last = true;
        slot->attempt.result =
            (struct record_result){.status = WEXITSTATUS(status),
                                   .has_run = true,
                                   .has_file = slot->path && access(slot->path, F_OK) == 0};
    } else if (!slot->has_finished) {
        fail(&slot->error, "run %d was cut short: %s", slot->attempt.number,
             strsignal(WTERMSIG(status)));
    }
    if (!*series->recording_error.text)
        series->recording_error = slot->attempt.recording_error;
    if (!slot->has_finished || slot->attempt.is_last)
        end_series(series, slot);
    else
        clear(slot);
}

// A signal to the whole process group reaches the attempts by itself, so only other signals are
// passed on.
static void await_signal(struct series *series, const sigset_t *signals)
{
    siginfo_t signal;
    int number = sigwaitinfo(signals, &signal);
    bool passes = number > 0 && number != SIGCHLD;
    bool to_group = passes && group_detector_saw(&series->detector, number, signal.si_pid);
    if (passes && number != SIGUSR1 && number != SIGUSR2)
        series->cancelled_by = number;
    for (int i = 0; i < series->attempts->at_once; i++) {
        struct slot *slot = &series->slots[i];
        if (passes && slot->pid && (!to_group || sigismember(&slot->missed, number))) {
            kill(slot->pid, number);
            sigdelset(&slot->missed, number);
        }
        reap(series, slot);
    }
}

static void run_series(struct series *series)
{
    const struct attempts *attempts = series->attempts;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &series->original_mask);
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, NULL); // whoever reads our messages may have gone
    for (;;) {
        for (int i = 0; i < attempts->at_once; i++)
            if (!series->slots[i].pid && !series->last && !series->cancelled_by &&
                series->started < attempts->most)
                start(series, &series->slots[i]);
        if (!series->running)
            return;
        await_signal(series, &signals);
    }
}

bool attempts_run(const struct attempts *attempts, struct attempt *kept, int *made,
                  struct error *error)
{
    size_t size = (size_t)attempts->at_once * sizeof(struct slot);
    struct series series = {
        .attempts = attempts,
        .slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    if (series.slots == MAP_FAILED)
        return fail_errno(error, "cannot make shared memory");
    series.target = attempts->path ? output_file_target(attempts->path) : NULL;
    group_detector_start(&series.detector);
    run_series(&series);
    group_detector_stop(&series.detector);

    struct slot *last = series.last;
    int status = series.cancelled_by ? SIGNALLED + series.cancelled_by : 0;
    *made = series.made;
    *kept = last ? last->attempt : (struct attempt){.result = {.status = status, .has_run = true}};
    if (!*kept->recording_error.text)
        kept->recording_error = series.recording_error;
    kept->result.cancelled |= series.cancelled_by != 0;
    bool has_finished = !last || last->has_finished || fail(error, "%s", last->error.text);
    if (last) {
        show_output(last);
        if (kept->result.has_file && attempts->at_once > 1 &&
            rename(last->path, series.target) != 0)
            kept->result.has_file = fail_errno(&kept->recording_error, "cannot move %s to %s",
                                               last->path, attempts->path);
        clear(last);
    }
    free(series.target);
    munmap(series.slots, size);
    return has_finished;
}
