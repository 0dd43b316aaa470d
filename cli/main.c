#include "cli/command.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &record_cli, &replay_cli, &verify_cli, &debug_cli,   &dap_cli,   &info_cli,    &tests_cli,
    &log_cli,    &stack_cli,  &trace_cli,  &profile_cli, &heap_cli,  &traffic_cli, &diff_cli,
    &pack_cli,   &redact_cli, &serve_cli,  &push_cli,    &doctor_cli};

static void print_help(FILE *file)
{
    fputs("usage: reprise COMMAND [OPTIONS]\n\n"
          "Records a run of Node or Java, replays it exactly, and lets a debugger step back.\n\n",
          file);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(file, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n"
          "  reprise record -o run.reprise -- node test.js\n"
          "  reprise debug run.reprise\n\n"
          "`reprise COMMAND --help` says more.\n",
          file);
}

// Otherwise a file of ours would take the number, and our messages would go into it. A command that
// we start finds it closed, as it was.
static void reserve_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_REPRISE_FAILED;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(name, "--version") == 0) {
        puts("reprise " REPRISE_VERSION);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i]->run(argc - 1, argv + 1);
    die("there is no command \"%s\"; see `reprise --help`", name);
}
