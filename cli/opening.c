#include "cli/opening.h"

#include "replayer/timeline/timeline.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_MEMORY = 64 << 20 };

// A link to the timeline ends with its point.
static const char *checked_place(const char *at)
{
    static const char mark[] = "#at=";
    at = strstr(at, mark) ? strstr(at, mark) + strlen(mark) : at;
    if (strcmp(at, "start") != 0 && strcmp(at, "end") != 0 && strcmp(at, "failure") != 0 &&
        !point_process(at))
        die("--at takes start, end, failure or a point such as 1.0.260.12.3, not \"%s\"", at);
    return at;
}

void take_wish(struct wishes *wishes, int option)
{
    if (option == 'p')
        wishes->process = number_option("--process", optarg, 1, INT_MAX);
    else if (option == 'w')
        wishes->worker = number_option("--worker", optarg, 1, INT_MAX);
    else if (option == 'm')
        wishes->memory = size_option("--memory", optarg, LEAST_MEMORY);
    else if (option == 't')
        wishes->test = optarg;
    else
        wishes->at = checked_place(optarg);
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

static const struct failure *choose_failure(struct reader *reader, struct wishes wishes,
                                            bool required)
{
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

static void on_trouble(const char *text)
{
    say("%s", text);
}

void serve_as_wished(struct reader *reader, struct wishes wishes, struct server_options *serving)
{
    const char *at = wishes.at ? checked_place(wishes.at) : NULL;
    if (wishes.test && at && strcmp(at, "failure") != 0)
        die("--test opens at that test's failure, so it does not go with --at %s", at);
    bool required = wishes.test || (at && strcmp(at, "failure") == 0);
    know_failures(reader, required);
    const struct failure *failure =
        required || (!at && !wishes.worker) ? choose_failure(reader, wishes, required) : NULL;
    serving->at = failure ? failure->point : at ? at : "start";
    if (failure) {
        serving->greeting = describe_failure(failure, false);
        say("opening at the failure: %s", describe_failure(failure, true));
    }
    int id = wishes.process;
    if (!id && !(id = point_process(serving->at)))
        id = last_to_fail(reader_run(reader));
    const struct process *process = process_numbered(reader, id);
    if (reader_run(reader)->processes.count > 1)
        say("this is process %d of %zu; `reprise info` lists them, and --process picks another", id,
            reader_run(reader)->processes.count);
    serving->thread = choose_thread(process, wishes.worker, point_thread(serving->at));
    serving->memory = wishes.memory ? wishes.memory : default_memory();
    serving->on_trouble = on_trouble;
    say_if_incomplete(reader_run(reader), process);

    struct error error;
    show_progress("replaying");
    if (!serve_recording(reader, process, serving, &error))
        die("%s", error.text);
}
