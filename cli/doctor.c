#include "cli/command.h"
#include "recorder/launcher/record.h"
#include "replayer/jvm/search/history.h"
#include "replayer/node/search/cursor.h"
#include "replayer/process/startup.h"
#include "replayer/replay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// It goes through all that depends on a layout of V8's, and checks what it is given.
static char trial[] =
    "const assert = require('assert'), v8 = require('v8');"
    "v8.setFlagsFromString('--expose-gc');"
    "const gc = require('vm').runInNewContext('gc');"
    "assert(new WeakRef(v8).deref() === v8 && v8.getHeapStatistics().used_heap_size > 0);"
    "assert.throws(function descend() { descend(); }, RangeError);"
    "const shared = new Int32Array(new SharedArrayBuffer(4));"
    "new (require('worker_threads').Worker)("
    "  'Atomics.add(require(`worker_threads`).workerData, 0, 7)', { eval: true, workerData: shared "
    "});"
    "let held;"
    "globalThis.registry = new FinalizationRegistry((value) => (held = value));"
    "registry.register({}, 'held', registry);"
    "require('crypto').randomBytes(1 + Math.floor(Math.random() + Date.now() % 2), () => gc());"
    "process.on('exit', () => assert(held === 'held' && Atomics.load(shared, 0) === 7));";

// A wrong layout can hang it.
enum { TRIAL_PATIENCE_SECONDS = 60 };

static bool show(const char *what, bool works, const struct error *error)
{
    printf("%s %s", works ? "ok  " : "FAIL", what);
    if (!works) {
        fputs(": ", stdout);
        print_untrusted(stdout, error->text, true);
    }
    putchar('\n');
    fflush(stdout);
    return works;
}

static void warn(const char *text)
{
    say("%s", text);
}

static bool is_java(const char *program)
{
    return strcmp(basename(program), "java") == 0;
}

static bool record_trial(char *node, const char *path, struct error *error)
{
    struct record_options options = {is_java(node) ? (char *[]){node, "--version", NULL}
                                                   : (char *[]){node, "-e", trial, NULL},
                                     .path = path, .counted = true, .warn = warn};
    struct record_result result;
    return record_command(&options, &result, error) &&
           (result.status == 0 || fail(error, "the trial ended with status %d", result.status));
}

static bool step_back(struct reader *reader, const struct process *process, struct error *error)
{
    struct cursor_client client = {.interrupt = -1, .memory = default_memory()};
    struct cursor *timeline = cursor_open(reader, process, 0, client, error);
    if (!timeline)
        return false;
    struct cursor_stop stop;
    bool moved = cursor_plan(timeline, &(struct cursor_move){TO_END}, &stop, error);
    if (moved) {
        cursor_arrive(timeline, stop);
        moved = cursor_trouble(timeline)
                    ? fail(error, "%s", cursor_trouble(timeline))
                    : cursor_plan(timeline, &(struct cursor_move){BACK_OVER}, &stop, error);
    }
    if (moved)
        cursor_arrive(timeline, stop);
    cursor_close(timeline);
    return moved;
}

static bool open_jvm(struct reader *reader, const struct process *process, struct error *error)
{
    struct history *history = history_open(reader, process, error);
    struct replica *end =
        history ? history_visit(history, history_point(history, "end"), error) : NULL;
    bool works = end && jvm_request(end, (struct message){JVM_REQUEST_STACK}, NULL,
                                    (struct observer){0}, error);
    replica_free(end);
    history_close(history);
    return works;
}

static bool replay_trial(const char *path)
{
    struct error error;
    struct reader *reader = reader_open(path, &error);
    if (!reader)
        return show("the recording opens", false, &error);
    const struct process *process = process_numbered(reader, 1);
    printf("     it is %s, at %s\n", process->runtime, process->modules.items->path);
    uint64_t blocks;
    bool exact = (process->complete || fail(&error, "the trial was not recorded to its end")) &&
                 replay_as_debugged(reader, process, &blocks, &error) == OUTCOME_ENDED;
    bool works = runs_java(process)
                     ? show("Java replays exactly, in the sandbox", exact, &error) &&
                           show("Java can be debugged", open_jvm(reader, process, &error), &error)
                     : show("Node replays exactly, in the sandbox", exact, &error) &&
                           show("Node steps backwards", step_back(reader, process, &error), &error);
    reader_close(reader);
    return works;
}

static bool examine(char *node)
{
    const char *temporary = getenv("TMPDIR");
    char *directory =
        format_text("%s/reprise-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(directory))
        die("cannot make %s for a trial recording: %m", directory);
    char *path = format_text("%s/trial.reprise", directory);

    struct error error;
    bool works = show("the kernel can trap system calls", record_check_kernel(&error), &error);
    works &= show("the processor can switch fibers", machine_can_replay(&error), &error);
    works = works &&
            show(is_java(node) ? "Java records" : "Node records", record_trial(node, path, &error),
                 &error) &&
            replay_trial(path);
    unlink(path);
    rmdir(directory);
    free(path);
    free(directory);
    return works;
}

bool node_passes_trial(const char *node)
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
        _exit(!examine(copy_text(node)));
    }
    siginfo_t end = {.si_status = 1};
    if (doctor > 0 && waitid(P_PID, (id_t)doctor, &end, WEXITED | WNOWAIT) == 0) {
        kill(-doctor, SIGKILL);
        waitpid(doctor, NULL, 0);
    }
    return end.si_status == 0;
}

static int run(int argc, char **argv)
{
    next_option(&doctor_cli, argc, argv, ":", (struct option[]){{0}});
    if (argc - optind > 1)
        die("doctor takes at most one Node or Java to try; see `reprise doctor --help`");
    return examine(optind < argc ? argv[optind] : "node") ? 0 : 1;
}

const struct command doctor_cli = {
    "doctor",
    "say whether this machine and this runtime can record",
    "usage: reprise doctor [NODE|JAVA]\n\n"
    "Checks the kernel and the processor, then records and replays a small program with that, or\n"
    "with the `node` on PATH. Exits with 0 if all works, and with 1 if not.\n\n"
    "Example:\n"
    "  reprise doctor ~/.nvm/versions/node/v20.20.2/bin/node\n",
    run,
};
