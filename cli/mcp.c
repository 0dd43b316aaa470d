#include "server/mcp/mcp.h"

#include "cli/command.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

// Nothing that reprise or one of its children prints or reads may get among the messages.
static void take_standard_streams(struct mcp_options *options)
{
    options->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    options->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (options->input < 0 || options->output < 0 || nothing < 0 ||
        dup2(nothing, STDIN_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        die("cannot take over standard input and output: %m");
    close(nothing);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"memory", required_argument, NULL, 'm'}, READING_OPTIONS, {0}};
    while (next_option(&mcp_cli, argc, argv, ":", options) != -1)
        take_memory_option(optarg);
    if (optind != argc)
        die("mcp takes no recording, since each call names its own; see `reprise mcp --help`");
    if (isatty(STDIN_FILENO))
        say("waiting for the messages of an MCP client; see `reprise mcp --help`");

    struct mcp_options serving = {.memory = default_memory(), .open_recording = try_recording_at};
    take_standard_streams(&serving);
    signal(SIGPIPE, SIG_IGN);
    struct error error;
    if (!mcp_serve(&serving, &error))
        die("%s", error.text);
    return 0;
}

const struct command mcp_cli = {
    .name = "mcp",
    .summary = "serve the queries to a coding agent, on standard input and output",
    .help = "usage: reprise mcp [OPTIONS]\n\n"
            "Speaks the Model Context Protocol until its input ends. Each query is a tool, whose\n"
            "arguments are \"recording\" and the query's own. Recordings stay open between "
            "calls.\n\n" MEMORY_HELP READING_HELP "\n"
            "Example, as the command of a server in an agent's settings:\n"
            "  reprise mcp\n",
    .run = run,
};
