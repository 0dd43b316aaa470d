#include "cli/command.h"
#include "recorder/record.h"
#include "replayer/replay.h"
#include "replayer/startup.h"

#include <stdlib.h>
#include <unistd.h>

// Clocks, randomness, the thread pool and a weak reference.
static char trial[] =
    "new WeakRef(globalThis).deref(); require('fs').stat('.', () => "
    "require('crypto').randomBytes(1 + Math.floor(Math.random() + Date.now() % 2)))";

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

static bool record_trial(char *node, const char *path, struct error *error)
{
    struct record_options options = {(char *[]){node, "-e", trial, NULL}, path, .warn = warn};
    int status;
    return record_command(&options, &status, error) &&
           (status == 0 || fail(error, "the trial ended with status %d", status));
}

static bool replay_trial(const char *path, struct error *error)
{
    struct reader *reader = reader_open(path, error);
    if (!reader)
        return false;
    const struct process *process = process_numbered(reader, 1);
    printf("     it is %s, at %s\n", process->runtime, process->modules.items->path);
    uint64_t blocks;
    bool exact = (process->complete || fail(error, "the trial was not recorded to its end")) &&
                 replay_as_debugged(reader, process, &blocks, error) == OUTCOME_ENDED;
    reader_close(reader);
    return exact;
}

static int run(int argc, char **argv)
{
    next_option(&doctor_cli, argc, argv, ":", (struct option[]){{0}});
    if (argc - optind > 1)
        die("doctor takes at most one Node to try; see `reprise doctor --help`");
    const char *temporary = getenv("TMPDIR");
    char *directory =
        format_text("%s/reprise-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(directory))
        die("cannot make %s for a trial recording: %m", directory);
    char *path = format_text("%s/trial.reprise", directory);

    struct error error;
    bool works = show("the kernel can trap system calls", kernel_can_record(&error), &error);
    works &= show("the processor can switch fibers", machine_can_replay(&error), &error);
    works = works &&
            show("Node records", record_trial(optind < argc ? argv[optind] : "node", path, &error),
                 &error) &&
            show("Node replays exactly, in the sandbox", replay_trial(path, &error), &error);
    unlink(path);
    rmdir(directory);
    free(path);
    free(directory);
    return works ? 0 : 1;
}

const struct command doctor_cli = {
    "doctor",
    "say whether this machine and this Node can record",
    "usage: reprise doctor [NODE]\n\n"
    "Checks the kernel and the processor, then records and replays a small program with NODE, or\n"
    "with the `node` on PATH. Exits with 0 if all works, and with 1 if not.\n\n"
    "Example:\n"
    "  reprise doctor ~/.nvm/versions/node/v20.20.2/bin/node\n",
    run,
};
