#include "cli/command.h"
#include "replayer/timeline/timeline.h"
#include "server/cdp/server.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { INSPECTOR_PORT = 9229, LAST_PORT = 65535, LEAST_MEMORY = 64 << 20 };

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

// A test is known by its whole name, by its own title, or by any part.
static int likeness(const char *test, const char *name)
{
    char *spaced = copy_text(test), *title = spaced;
    for (char *at; (at = strstr(title, " > ")); title = at + 1)
        memmove(at + 1, at + 3, strlen(at + 3) + 1);
    int degree = !strcmp(test, name) || !strcmp(spaced, name) ? 3
                 : !strcmp(title, name)                       ? 2
                                        : strstr(test, name) || strstr(spaced, name);
    free(spaced);
    return degree;
}

struct wishes {
    int process, worker;
    const char *test;
};

static const struct failure *choose_failure(struct reader *reader, struct wishes wishes,
                                            bool required)
{
    know_failures(reader, required);
    const struct failure *best = NULL;
    int best_degree = 0;
    ARRAY_EACH (failure, &reader_run(reader)->failures) {
        if (!point_process(failure->point) ||
            (wishes.process && failure->process != wishes.process))
            continue;
        int degree = wishes.test ? likeness(failure->test, wishes.test) : 1;
        if (degree > best_degree) {
            best = failure;
            best_degree = degree;
        }
    }
    if (!best && wishes.test)
        die("no test called \"%s\" failed; `reprise info` lists those that did", wishes.test);
    if (!best && required)
        die("%s has no failure to open at; try --at end",
            wishes.process ? "that process" : "the recording");
    return best;
}

static struct wishes read_options(int argc, char **argv, struct cdp_options *serving)
{
    static const struct option options[] = {
        {"port", required_argument, NULL, 'P'},    {"host", required_argument, NULL, 'H'},
        {"process", required_argument, NULL, 'p'}, {"worker", required_argument, NULL, 'w'},
        {"at", required_argument, NULL, 'a'},      {"test", required_argument, NULL, 't'},
        {"memory", required_argument, NULL, 'm'},  {0}};
    struct wishes wishes = {0};
    for (int option; (option = next_option(&debug_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'P')
            serving->port = number_option("--port", optarg, 0, LAST_PORT);
        else if (option == 'p')
            wishes.process = number_option("--process", optarg, 1, INT_MAX);
        else if (option == 'w')
            wishes.worker = number_option("--worker", optarg, 1, INT_MAX);
        else if (option == 'm')
            serving->memory = size_option("--memory", optarg, LEAST_MEMORY);
        else
            *(option == 'H'   ? &serving->host
              : option == 't' ? &wishes.test
                              : &serving->at) = optarg;
    }
    const char *at = serving->at;
    if (at && strcmp(at, "failure") != 0 && wishes.test)
        die("--test opens at that test's failure, so it does not go with --at %s", at);
    if (at && strcmp(at, "start") != 0 && strcmp(at, "end") != 0 && strcmp(at, "failure") != 0 &&
        !point_process(at))
        die("--at takes start, end, failure or a point such as 1.0.260.12.3, not \"%s\"", at);
    return wishes;
}

static int run(int argc, char **argv)
{
    struct cdp_options serving = {"127.0.0.1", INSPECTOR_PORT, .memory = default_memory(),
                                  .on_listening = on_listening, .on_trouble = on_trouble};
    struct wishes wishes = read_options(argc, argv, &serving);
    struct reader *reader = open_recording(&debug_cli, argc, argv);
    bool required = wishes.test || (serving.at && strcmp(serving.at, "failure") == 0);
    const struct failure *failure = required || (!serving.at && !wishes.worker)
                                        ? choose_failure(reader, wishes, required)
                                        : NULL;
    serving.at = failure ? failure->point : serving.at ? serving.at : "start";
    if (failure) {
        serving.greeting = describe_failure(failure, false);
        say("opening at the failure: %s", describe_failure(failure, true));
    }
    int id = wishes.process, worker = wishes.worker;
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
    "usage: reprise debug FILE [--at WHERE] [--test NAME] [--process N] [--worker N]\n"
    "                          [--port N] [--host HOST] [--memory SIZE]\n\n"
    "Serves the recording over the Chrome DevTools Protocol, until it is stopped with Ctrl-C.\n"
    "It opens at the first failure, or at the start if there is none.\n\n"
    "  --at WHERE     where to pause first: start, end, failure, or a point from $point()\n"
    "  --test NAME    open at the failure of this test; a part of its name will do\n"
    "  --process N    which process to debug (the one that failed, or else the first)\n"
    "  --worker N     which of its Workers to offer first; each is a target of its own\n"
    "  --port N       where to listen (9229); 0 picks a free port\n"
    "  --host HOST    the address to bind (127.0.0.1)\n"
    "  --memory SIZE  how much to use for checkpoints, such as 2GB (a quarter of the machine's)\n\n"
    "Example:\n"
    "  reprise debug flaky.reprise --test 'keeps the total'\n",
    run,
};
