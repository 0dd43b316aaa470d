#include "recorder/record.h"
#include "cli/command.h"

#include <signal.h>

static void warn(const char *text)
{
    say("%s", text);
}

// A run that was cancelled must end at once. Its failures are found when they are first asked for.
static void keep_failures(const char *path, int status)
{
    enum { SIGNALLED = 128 };
    int signal = status - SIGNALLED;
    struct error error;
    struct reader *reader = !status || signal == SIGINT || signal == SIGTERM || signal == SIGHUP
                                ? NULL
                                : reader_open(path, &error);
    sigset_t none;
    sigemptyset(&none);
    if (reader && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        know_failures(reader, false);
    reader_close(reader);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"force", no_argument, NULL, 'f'},
                                            {"counted", no_argument, NULL, 'c'},
                                            {"no-search", no_argument, NULL, 'n'},
                                            {0}};
    struct record_options record = {
        .path = "run.reprise", .warn = warn, .probe = node_passes_trial};
    bool searches = true;
    for (int option; (option = next_option(&record_cli, argc, argv, "+:o:", options)) != -1;) {
        if (option == 'o')
            record.path = optarg;
        else if (option == 'n')
            searches = false;
        else
            *(option == 'c' ? &record.counted : &record.overwrite) = true;
    }
    if (optind == argc)
        die("record needs a command, as in `reprise record -- node test.js`");
    record.command = argv + optind;

    struct error error;
    int status;
    if (!record_command(&record, &status, &error))
        die("%s", error.text);
    if (searches)
        keep_failures(record.path, status);
    return status;
}

const struct command record_cli = {
    "record",
    "run a command and keep the run in a file",
    "usage: reprise record [-o FILE] [--force] [--counted] [--no-search] -- COMMAND...\n\n"
    "Runs the command with its own input, output, terminal and signals, and records every\n"
    "Node under it. Exits with the command's status, or with 125 if reprise itself fails.\n\n"
    "  -o, --output FILE  where the recording goes (run.reprise)\n"
    "      --force        overwrite FILE if it exists\n"
    "      --counted      count blocks of code, so that stack overflows and vm timeouts replay\n"
    "                     exactly; JavaScript runs more slowly\n"
    "      --no-search    do not replay a run that failed to find its failures; `info` and\n"
    "                     `debug` then do\n\n"
    "Example:\n"
    "  reprise record -o flaky.reprise -- npm test\n",
    run,
};
