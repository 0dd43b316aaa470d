#include "cli/command.h"
#include "replayer/timeline/timeline.h"
#include "server/cdp/server.h"

#include <limits.h>
#include <string.h>

enum { INSPECTOR_PORT = 9229, LAST_PORT = 65535 };

static void on_listening(const char *address)
{
    show_progress(NULL);
    fprintf(stderr, "Debugger listening on ws://%s\n", address);
    say("open chrome://inspect in Chrome and click \"inspect\"; $help() in its console lists the "
        "moves");
}

static void on_trouble(const char *text)
{
    say("%s", text);
}

// A failure mostly begins in the last process to start, and is passed up from there.
static int last_to_fail(const struct run *run)
{
    int id = 1;
    ARRAY_EACH (process, &run->processes)
        if (process->status > 0)
            id = process->id;
    return id;
}

static int choose_thread(const struct process *process, int worker, int thread)
{
    if ((size_t)worker > process->workers.count)
        die("process %d has no Worker %d; `reprise info` lists its %zu", process->id, worker,
            process->workers.count);
    if (worker)
        return process->workers.items[worker - 1].thread;
    ARRAY_EACH (candidate, &process->workers)
        if (candidate->thread == thread)
            return thread;
    return 0;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"port", required_argument, NULL, 'P'},    {"host", required_argument, NULL, 'H'},
        {"process", required_argument, NULL, 'p'}, {"worker", required_argument, NULL, 'w'},
        {"at", required_argument, NULL, 'a'},      {0}};
    struct cdp_options serving = {"127.0.0.1", INSPECTOR_PORT, 0,
                                  "start",     on_listening,   on_trouble};
    int id = 0, worker = 0;
    for (int option; (option = next_option(&debug_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'P')
            serving.port = number_option("--port", optarg, 0, LAST_PORT);
        else if (option == 'p')
            id = number_option("--process", optarg, 1, INT_MAX);
        else if (option == 'w')
            worker = number_option("--worker", optarg, 1, INT_MAX);
        else
            *(option == 'H' ? &serving.host : &serving.at) = optarg;
    }
    if (strcmp(serving.at, "start") != 0 && strcmp(serving.at, "end") != 0 &&
        !point_process(serving.at))
        die("--at takes start, end or a point such as 1.0.260.12.3, not \"%s\"", serving.at);

    struct reader *reader = open_recording(&debug_cli, argc, argv);
    if (!id && !(id = point_process(serving.at)))
        id = last_to_fail(reader_run(reader));
    const struct process *process = process_numbered(reader, id);
    if (reader_run(reader)->processes.count > 1)
        say("this is process %d of %zu; `reprise info` lists them, and --process picks another", id,
            reader_run(reader)->processes.count);
    serving.thread = choose_thread(process, worker, point_thread(serving.at));
    say_if_incomplete(reader_run(reader), process);

    struct error error;
    show_progress("replaying");
    cdp_serve(reader, process, &serving, &error);
    die("%s", error.text);
}

const struct command debug_cli = {
    "debug",
    "serve a recording to DevTools, which can then go backwards",
    "usage: reprise debug FILE [--port N] [--host HOST] [--process N] [--worker N] [--at WHERE]\n\n"
    "Serves the recording over the Chrome DevTools Protocol, until it is stopped with Ctrl-C.\n\n"
    "  --port N      where to listen (9229); 0 picks a free port\n"
    "  --host HOST   the address to bind (127.0.0.1)\n"
    "  --process N   which process to debug (the last that failed, or else the first)\n"
    "  --worker N    which of its Workers to offer first; each is a target of its own\n"
    "  --at WHERE    where to pause first: start, end, or a point from $point()\n\n"
    "Example:\n"
    "  reprise debug flaky.reprise --at end\n",
    run,
};
