#include "cli/select_target.h"

#include "cli/test_scope.h"
#include "replayer/failures/failures.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A link to the timeline ends with its point.
const char *checked_place(const char *option, const char *at)
{
    static const char mark[] = "#at=";
    at = strstr(at, mark) ? strstr(at, mark) + strlen(mark) : at;
    if (strcmp(at, "start") != 0 && strcmp(at, "end") != 0 && strcmp(at, "failure") != 0 &&
        !point_of(at).process)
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
        wishes->memory = take_memory_option(optarg);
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

static const struct failure *first_failure(const struct run *run, int process)
{
    ARRAY_EACH (failure, &run->failures)
        if (point_of(failure->point).process && (!process || failure->process == process))
            return failure;
    return NULL;
}

// NULL if that test did not fail.
static const struct failure *failure_of_test(const struct test_scope *scope, int process)
{
    ARRAY_EACH (failure, &reader_run(scope->reader)->failures) {
        if (!failure_is_of(failure, scope->chosen) || (process && failure->process != process))
            continue;
        place_failure(scope->reader, failure);
        if (!point_of(failure->point).process)
            die("the failure of \"%s\" has no point to open at", scope->chosen.name);
        return failure;
    }
    return NULL;
}

const struct failure *choose_failure(struct reader *reader, struct wishes wishes, bool required)
{
    const struct failure *failure;
    if (wishes.test) {
        struct test_scope scope;
        test_scope_open(&scope, reader, wishes.test, TESTS_UNLESS_FAILURE);
        if (!(failure = failure_of_test(&scope, wishes.process)))
            die("the test \"%s\" has no failure to open at", scope.chosen.name);
        test_scope_close(&scope);
    } else if (!(failure = first_failure(reader_run(reader), wishes.process)) && required) {
        die("%s has no failure to open at; try --at end",
            wishes.process ? "that process" : "the recording");
    }
    return failure;
}

// Within a test, "start" and "end" are its own. The texts are kept until reprise exits.
static const char *place_in_test(const struct test_scope *scope, const char *at)
{
    bool is_end = !strcmp(at, "end");
    if (!is_end && strcmp(at, "start") != 0)
        return at;
    char *point = allocate(POINT_SIZE);
    test_point(reader_run(scope->reader), test_scope_attempt(scope), is_end, point);
    return point;
}

const char *place_named(struct reader *reader, struct wishes wishes, const char *at)
{
    if (!strcmp(at, "failure")) {
        know_failures(reader, true);
        return choose_failure(reader, wishes, true)->point;
    }
    if (!wishes.test)
        return at;
    struct test_scope scope;
    test_scope_open(&scope, reader, wishes.test, TESTS_ALWAYS);
    at = place_in_test(&scope, at);
    test_scope_close(&scope);
    return at;
}

static struct opening open_in_test(struct reader *reader, struct wishes wishes,
                                   const char *otherwise)
{
    struct test_scope scope;
    if (run_has_marks(reader_run(reader)))
        list_failures(reader); // only this test's needs a point
    else
        know_failures(reader, true);
    test_scope_open(&scope, reader, wishes.test, TESTS_UNLESS_FAILURE);
    struct opening opening = {.failure = failure_of_test(&scope, wishes.process)};
    opening.at = opening.failure ? opening.failure->point : place_in_test(&scope, otherwise);
    if (!opening.failure)
        say("the test \"%s\" did not fail, so this is its %s", scope.chosen.name, otherwise);
    test_scope_close(&scope);
    return opening;
}

static struct opening open_at(struct reader *reader, struct wishes wishes, const char *otherwise)
{
    const char *at = wishes.at ? checked_place("--at", wishes.at) : NULL;
    if (wishes.test && !at)
        return open_in_test(reader, wishes, otherwise);
    if (wishes.test && point_of(at).process)
        die("--test opens in that test, so it does not go with a point");
    bool required = at && strcmp(at, "failure") == 0;
    if (!at || !point_of(at).process)
        know_failures(reader, required);
    struct opening opening = {0};
    if (required || (!at && !wishes.worker))
        opening.failure = choose_failure(reader, wishes, required);
    opening.at = opening.failure ? opening.failure->point
                 : at            ? place_named(reader, wishes, at)
                                 : otherwise;
    return opening;
}

struct opening choose_opening(struct reader *reader, struct wishes wishes, const char *otherwise)
{
    struct opening opening = open_at(reader, wishes, otherwise);
    if (opening.failure && opening.failure->guessed)
        say("where it failed is a guess: %.*s", (int)strcspn(opening.failure->message, "\n"),
            opening.failure->message);
    int id = wishes.process;
    if (!id && !(id = point_of(opening.at).process))
        id = last_to_fail(reader_run(reader));
    opening.process = process_numbered(reader, id);
    if (reader_run(reader)->processes.count > 1)
        say("this is process %d of %zu; `reprise info` lists them, and --process picks another", id,
            reader_run(reader)->processes.count);
    opening.thread = choose_thread(opening.process, wishes.worker, point_of(opening.at).thread);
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
