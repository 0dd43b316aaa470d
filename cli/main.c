#include "cli/command.h"
#include "cli/query.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// The help lists the queries between these two groups.
static const struct command *const first_commands[] = {
    &record_cli, &replay_cli, &verify_cli, &debug_cli, &dap_cli, &mcp_cli, NULL};
static const struct command *const last_commands[] = {&pack_cli, &redact_cli, &serve_cli,
                                                      &push_cli, &doctor_cli, NULL};

#define SUMMARY_FORMAT "  %-11s %s\n"

static const struct command *find_command(const struct command *const *commands, const char *name)
{
    while (*commands && strcmp((*commands)->name, name) != 0)
        commands++;
    return *commands;
}

static void list_commands(FILE *file, const struct command *const *commands)
{
    for (; *commands; commands++)
        fprintf(file, SUMMARY_FORMAT, (*commands)->name, (*commands)->summary);
}

static void print_help(FILE *file)
{
    fputs("usage: reprise COMMAND [OPTIONS]\n\n"
          "Records a run of Node or Java, replays it exactly, and lets a debugger step back.\n\n",
          file);
    list_commands(file, first_commands);
    for (const struct query *const *query = all_queries; *query; query++)
        fprintf(file, SUMMARY_FORMAT, (*query)->name, (*query)->summary);
    list_commands(file, last_commands);
    fputs("\nExample:\n"
          "  reprise record -o run.reprise -- node test.js\n"
          "  reprise debug run.reprise\n\n"
          "`reprise COMMAND --help` says more.\n",
          file);
}

// If a standard descriptor is closed, a file of ours would take its number, and our messages would
// go into that file. A command that we start still finds it closed.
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
    const struct command *command =
        find_command(first_commands, name) ?: find_command(last_commands, name);
    if (command)
        return command->run(argc - 1, argv + 1);
    const struct query *query = query_find(name);
    if (query)
        return run_query(query, argc - 1, argv + 1);
    die("there is no command \"%s\"; see `reprise --help`", name);
}
