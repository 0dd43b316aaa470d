#include "cli/opening.h"

#include "replayer/timeline/timeline.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_MEMORY = 64 << 20 };

// A link to the timeline ends with its point.
const char *checked_place(const char *option, const char *at)
{
    static const char mark[] = "#at=";
    at = strstr(at, mark) ? strstr(at, mark) + strlen(mark) : at;
    if (strcmp(at, "start") != 0 && strcmp(at, "end") != 0 && strcmp(at, "failure") != 0 &&
        !point_process(at))
        die("%s takes start, end, failure or a point such as 1.0.260.12.3, not \"%s\"", option, at);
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
        wishes->at = checked_place("--at", optarg);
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

int choose_thread(const struct process *process, int worker, int thread)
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

const struct failure *choose_failure(struct reader *reader, struct wishes wishes, bool required)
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

const char *place_named(struct reader *reader, struct wishes wishes, const char *at)
{
    if (strcmp(at, "failure") != 0)
        return at;
    know_failures(reader, true);
    return choose_failure(reader, wishes, true)->point;
}

struct opening choose_opening(struct reader *reader, struct wishes wishes, const char *otherwise)
{
    const char *at = wishes.at ? checked_place("--at", wishes.at) : NULL;
    if (wishes.test && at && strcmp(at, "failure") != 0)
        die("--test opens at that test's failure, so it does not go with --at %s", at);
    bool required = wishes.test || (at && strcmp(at, "failure") == 0);
    if (!at || !point_process(at) || required)
        know_failures(reader, required);
    struct opening opening = {.failure = required || (!at && !wishes.worker)
                                             ? choose_failure(reader, wishes, required)
                                             : NULL};
    opening.at = opening.failure ? opening.failure->point : at ? at : otherwise;
    int id = wishes.process;
    if (!id && !(id = point_process(opening.at)))
        id = last_to_fail(reader_run(reader));
    opening.process = process_numbered(reader, id);
    if (reader_run(reader)->processes.count > 1)
        say("this is process %d of %zu; `reprise info` lists them, and --process picks another", id,
            reader_run(reader)->processes.count);
    opening.thread = choose_thread(opening.process, wishes.worker, point_thread(opening.at));
    say_if_incomplete(reader_run(reader), opening.process);
    return opening;
}

struct opening choose_debugged(struct reader *reader, struct wishes wishes)
{
    know_failures(reader, false); // the timeline shows them
    return choose_opening(reader, wishes, "start");
}

void serve_opening(struct reader *reader, struct wishes wishes, struct opening opening,
                   struct server_options *serving)
{
    if (opening.failure) {
        serving->greeting = describe_failure(opening.failure, false);
        say("opening at the failure: %s", describe_failure(opening.failure, true));
    }
    const struct failure *first =
        choose_failure(reader, (struct wishes){opening.process->id}, false);
    serving->process = opening.process;
    serving->failure = first ? first->point : NULL;
    serving->at = opening.at;
    serving->thread = opening.thread;
    serving->memory = wishes.memory ? wishes.memory : default_memory();
    serving->on_trouble = say_text;

    struct error error;
    show_progress("replaying");
    if (!serve_recording(reader, serving, &error))
        die("%s", error.text);
}
