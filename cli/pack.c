#include "replayer/pack.h"
#include "cli/command.h"

#include <sys/stat.h>

static int run(int argc, char **argv)
{
    next_option(&pack_cli, argc, argv, ":", (struct option[]){RUNTIME_OPTION, {0}});
    struct reader *reader = open_recording(&pack_cli, argc, argv);
    const char *path = reader_path(reader);
    struct error error;
    struct stat file;
    if (is_packed(reader_run(reader)))
        say("%s holds its Node already", path);
    else if (!pack_recording(reader, &error))
        die("%s", error.text);
    else if (stat(path, &file) == 0)
        say("%s now holds its Node, and takes %.1f MB", path, (double)file.st_size / 1e6);
    reader_close(reader);
    return 0;
}

const struct command pack_cli = {
    "pack",
    "embed Node in a recording",
    "usage: reprise pack FILE [--runtime PATH]\n\n"
    "Adds the Node that the run was recorded with, so that the file replays where that Node is\n"
    "not installed.\n\n" RUNTIME_HELP "\n"
    "Example:\n"
    "  reprise pack flaky.reprise\n",
    run,
};
