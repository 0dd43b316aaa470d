#include "cli/command.h"
#include "replayer/process/start_ops.h"
#include "replayer/replay.h"

#include <inttypes.h>

enum { EXIT_NOT_EXACT = 1 };

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"memory", required_argument, NULL, 'm'}, READING_OPTIONS, {0}};
    while (next_option(&verify_cli, argc, argv, ":", options) != -1)
        take_memory_option(optarg);
    struct reader *reader = open_recording(&verify_cli, argc, argv);
    const struct run *recorded = reader_run(reader);
    int status = 0;
    if (!recorded->processes.count) {
        say("%s holds no process, so there is nothing to verify", reader_path(reader));
        status = EXIT_NOT_EXACT;
    }
    ARRAY_EACH (process, &recorded->processes) {
        struct error error;
        uint64_t ticks;
        show_progress("verifying");
        enum outcome outcome = replay_as_debugged(reader, process, &ticks, &error);
        show_progress(NULL);
        if (outcome != OUTCOME_ENDED) {
            say("%s", error.text);
            status = outcome == OUTCOME_DIVERGED ? EXIT_NOT_EXACT : EXIT_REPRISE_FAILED;
            break;
        }
        printf("process %d replays exactly%s: %" PRIu64 " events", process->id,
               process->complete ? "" : " as far as it was recorded", process->events);
        const char *tick_name = runtime_of(process)->start->tick_name;
        if (tick_name)
            printf(", %" PRIu64 " %s", ticks, tick_name);
        putchar('\n');
        fflush(stdout);
        if (say_if_incomplete(reader, process))
            status = EXIT_NOT_EXACT;
    }
    reader_close(reader);
    return status;
}

const struct command verify_cli = {
    .name = "verify",
    .summary = "check that a recording replays exactly",
    .help =
        "usage: reprise verify FILE [--memory SIZE] [--runtime PATH]\n\n"
        "Replays every process as the debugger would, and checks each call and each byte written\n"
        "against the recording. Exits with 0 if all is exact, and with 1 at the first divergence,\n"
        "if a process was not recorded to its end, or if none was recorded at all.\n\n" MEMORY_HELP
            READING_HELP "\n"
        "Example:\n"
        "  reprise verify flaky.reprise\n",
    .run = run,
};
