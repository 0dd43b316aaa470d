#include "replayer/replay.h"
#include "cli/command.h"

#include <limits.h>

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"process", required_argument, NULL, 'p'},
                                            {"memory", required_argument, NULL, 'm'},
                                            READING_OPTIONS,
                                            {0}};
    int only = 0;
    for (int option; (option = next_option(&replay_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'm')
            take_memory_option(optarg);
        else
            only = number_option("--process", optarg, 1, INT_MAX);
    }
    struct reader *reader = open_recording(&replay_cli, argc, argv);
    const struct run *recorded = reader_run(reader);
    int status = only ? process_numbered(reader, only)->status : recorded->status;
    if (only && status == STATUS_UNKNOWN && run_fact(recorded, only, FACT_EXEC))
        status = 0;

    struct error error;
    if (replay_with_output(reader, only, &error) != OUTCOME_ENDED)
        die("%s", error.text);
    if (ferror(stdout))
        die("the output could not be written");
    bool incomplete = false;
    ARRAY_EACH (process, &recorded->processes)
        if (!only || process->id == only)
            incomplete |= say_if_incomplete(reader, process);
    if (!incomplete && status == STATUS_UNKNOWN)
        die("the recording stops before the command ended");
    reader_close(reader);
    return incomplete ? EXIT_REPRISE_FAILED : status;
}

const struct command replay_cli = {
    .name = "replay",
    .summary = "run a recording again and print its output",
    .help = "usage: reprise replay FILE [--process N] [--memory SIZE] [--runtime PATH]\n\n"
            "Executes the recorded program again, in a sandbox, and prints what it writes. Exits "
            "with the\n"
            "recorded status, or with 125 if the replay diverges or the recording stops early.\n\n"
            "  --process N    replay that process alone; `reprise info` lists them\n" MEMORY_HELP
                READING_HELP "\n"
            "Example:\n"
            "  reprise replay flaky.reprise\n",
    .run = run,
};
