#include "replayer/doctor.h"

#include "recorder/launcher/record.h"
#include "replayer/process/start_ops.h"
#include "replayer/process/startup.h"
#include "replayer/replay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// A runtime whose memory is not laid out as expected can hang the trial.
enum { TRIAL_PATIENCE_SECONDS = 60 };

struct examination {
    struct doctor_listener listener;
    struct error error;
};

static bool report(struct examination *examination, const char *subject, const char *claim,
                   bool works)
{
    char *check = format_text("%s %s", subject, claim);
    if (examination->listener.checked)
        examination->listener.checked(check, works ? NULL : &examination->error);
    free(check);
    return works;
}

static void ignore_warning(const char *text)
{
    (void)text;
}

static bool record_trial(struct examination *examination, const char *program, const char *path)
{
    const struct runtime_ops *runtime = runtime_of_program(program);
    ARRAY(char *) command = {0};
    ARRAY_PUSH(&command, (char *)program);
    for (char *const *argument = runtime->start->trial.arguments; *argument; argument++)
        ARRAY_PUSH(&command, *argument);
    ARRAY_PUSH(&command, NULL);
    struct record_options options = {.command = command.items,
                                     .path = path,
                                     .counted = true,
                                     .warn = examination->listener.warn ?: ignore_warning};
    struct record_result result;
    struct error *error = &examination->error;
    bool works =
        record_command(&options, &result, error) &&
        (result.status == 0 || fail(error, "the trial ended with status %d", result.status));
    free(command.items);
    return report(examination, runtime->title, "records", works);
}

static bool replay_trial(struct examination *examination, struct reader *reader)
{
    struct error *error = &examination->error;
    const struct process *process = reader_run(reader)->processes.items;
    const struct runtime_ops *runtime = runtime_of(process);
    if (examination->listener.found_runtime)
        examination->listener.found_runtime(process);
    uint64_t ticks;
    bool is_exact = (process->complete || fail(error, "the trial was not recorded to its end")) &&
                    replay_as_debugged(reader, process, &ticks, error) == OUTCOME_ENDED;
    return report(examination, runtime->title, "replays exactly, in the sandbox", is_exact) &&
           report(examination, runtime->title, runtime->start->trial.claim,
                  runtime->start->trial.try_debugger(reader, process, error));
}

static bool run_trial(struct examination *examination, const char *program, const char *path)
{
    if (!record_trial(examination, program, path))
        return false;
    struct reader *reader = reader_open(path, &examination->error);
    bool opened = reader && (reader_run(reader)->processes.count ||
                             fail(&examination->error, "it has no process"));
    bool works = opened ? replay_trial(examination, reader)
                        : report(examination, "the recording", "opens", false);
    reader_close(reader);
    return works;
}

bool doctor_examine(const char *program, struct doctor_listener listener)
{
    struct examination examination = {.listener = listener};
    struct error *error = &examination.error;
    bool works =
        report(&examination, "the kernel", "can trap system calls", record_check_kernel(error));
    works &=
        report(&examination, "the processor", "can switch fibers", startup_check_machine(error));
    if (!works)
        return false;

    const char *temporary = getenv("TMPDIR");
    char *directory =
        format_text("%s/reprise-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (mkdtemp(directory)) {
        char *path = format_text("%s/trial.reprise", directory);
        works = run_trial(&examination, program, path);
        unlink(path);
        rmdir(directory);
        free(path);
    } else {
        works = report(&examination, "a trial recording", "can be made",
                       fail_errno(error, "cannot make %s", directory));
    }
    free(directory);
    return works;
}

bool doctor_passes(const char *program)
{
    pid_t doctor = fork();
    if (doctor == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        setpgid(0, 0);
        int nowhere = open("/dev/null", O_RDWR);
        for (int file = 0; file <= STDERR_FILENO; file++)
            dup2(nowhere, file);
        closefrom(STDERR_FILENO + 1);
        alarm(TRIAL_PATIENCE_SECONDS);
        _exit(!doctor_examine(program, (struct doctor_listener){0}));
    }
    siginfo_t end = {.si_status = 1};
    if (doctor > 0 && waitid(P_PID, (id_t)doctor, &end, WEXITED | WNOWAIT) == 0) {
        kill(-doctor, SIGKILL);
        waitpid(doctor, NULL, 0);
    }
    return end.si_status == 0;
}
