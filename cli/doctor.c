#include "replayer/doctor.h"
#include "cli/command.h"

static void show(const char *check, const struct error *error)
{
    printf("%s %s", error ? "FAIL" : "ok  ", check);
    if (error) {
        fputs(": ", stdout);
        print_untrusted(stdout, error->text, true);
    }
    putchar('\n');
    fflush(stdout);
}

static void show_runtime(const struct process *process)
{
    printf("     it is %s, at %s\n", process->runtime, process->modules.items->path);
}

static int run(int argc, char **argv)
{
    next_option(&doctor_cli, argc, argv, ":", (struct option[]){{0}});
    if (argc - optind > 1)
        die("doctor takes at most one Node or Java to try; see `reprise doctor --help`");
    struct doctor_listener listener = {
        .checked = show, .found_runtime = show_runtime, .warn = say_text};
    return doctor_examine(optind < argc ? argv[optind] : "node", listener) ? 0 : 1;
}

const struct command doctor_cli = {
    .name = "doctor",
    .summary = "say whether this machine and this runtime can record",
    .help = "usage: reprise doctor [NODE|JAVA]\n\n"
            "Checks the kernel and the processor, then records and replays a small program with "
            "that, or\n"
            "with the `node` on PATH. Exits with 0 if all works, and with 1 if not.\n\n"
            "Example:\n"
            "  reprise doctor ~/.nvm/versions/node/v20.20.2/bin/node\n",
    .run = run,
};
