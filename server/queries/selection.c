#include "server/queries/selection.h"

#include "base/text.h"
#include "replayer/failures/failures.h"
#include "replayer/queries/query_ops.h"
#include "server/queries/findings.h"
#include "server/queries/test_filter.h"
#include "server/queries/test_json.h"

#include <stdio.h>

static const char *without_link(const char *where)
{
    static const char fragment[] = "#at=";
    const char *found = where ? strstr(where, fragment) : NULL;
    return found ? found + strlen(fragment) : where;
}

struct point selection_point_in(const char *where)
{
    return point_of(without_link(where) ?: "");
}

bool selection_check_where(const char *option, const char *where, struct error *error)
{
    where = without_link(where);
    return text_is(where, "start") || text_is(where, "end") || text_is(where, "failure") ||
           point_of(where).process ||
           fail_as(error, ERROR_INVALID,
                   "%s takes start, end, failure or a point such as 1.0.260.12.3, not \"%s\"",
                   option, where);
}

const struct process *selection_find_process(const struct reader *reader, int id,
                                             struct error *error)
{
    const struct run *run = reader_run(reader);
    if (id >= 1 && (size_t)id <= run->processes.count)
        return &run->processes.items[id - 1];
    fail_as(error, ERROR_INVALID, "%s has no process %d; `reprise info` lists its %zu",
            reader_path(reader), id, run->processes.count);
    return NULL;
}

bool selection_find_worker(const struct process *process, int worker, int *thread,
                           struct error *error)
{
    if (worker < 1 || (size_t)worker > process->workers.count)
        return fail_as(error, ERROR_INVALID,
                       "process %d has no Worker %d; `reprise info` lists its %zu", process->id,
                       worker, process->workers.count);
    *thread = process->workers.items[worker - 1].thread;
    return true;
}

static const char *first_warning(const struct run *run, int process)
{
    ARRAY_EACH (warning, &run->warnings)
        if (warning->process == process)
            return warning->text;
    return NULL;
}

bool selection_note_incomplete(const struct query_scope *scope, int process)
{
    const struct run *run = reader_run(scope->reader);
    bool any = false;
    ARRAY_EACH (each, &run->processes) {
        if (each->complete || (process != EVERY_PROCESS && each->id != process))
            continue;
        const char *warning = first_warning(run, each->id);
        if (warning)
            query_scope_note(scope, "%s", warning);
        else
            query_scope_note(scope, "the recording of process %d stops before that process ended",
                             each->id);
        any = true;
    }
    return any;
}

const struct failure *selection_first_failure(const struct run *run, int process)
{
    ARRAY_EACH (failure, &run->failures)
        if (point_of(failure->point).process && (!process || failure->process == process))
            return failure;
    return NULL;
}

// `*found` stays as it is if the chosen test did not fail.
static bool find_test_failure(const struct query_scope *scope, const struct test_filter *tests,
                              int process, const struct failure **found, struct error *error)
{
    ARRAY_EACH (failure, &reader_run(scope->reader)->failures) {
        if (!test_name_has_failure(tests->chosen, failure) ||
            (process && failure->process != process))
            continue;
        findings_locate_failure(scope, failure);
        if (!point_of(failure->point).process)
            return fail(error, "the failure of \"%s\" has no point to open at", tests->chosen.name);
        *found = failure;
        break;
    }
    return true;
}

const struct failure *selection_find_failure(const struct query_scope *scope,
                                             struct selection selection, struct error *error)
{
    const struct failure *failure = NULL;
    if (!selection.test) {
        failure = selection_first_failure(reader_run(scope->reader), selection.process);
        if (!failure)
            fail_as(error, ERROR_INVALID, "%s has no failure to open at; try --at end",
                    selection.process ? "that process" : "the recording");
        return failure;
    }
    struct test_filter tests;
    if (test_filter_open(&tests, scope, selection.test, TESTS_UNLESS_FAILURE, error) &&
        find_test_failure(scope, &tests, selection.process, &failure, error) && !failure)
        fail_as(error, ERROR_INVALID, "the test \"%s\" has no failure to open at",
                tests.chosen.name);
    test_filter_close(&tests);
    return failure;
}

// A point is spelled anew, so that it is sure to fit.
static void copy_where(char at[POINT_SIZE], const char *where)
{
    struct point point = point_of(where);
    if (point.process)
        point_format(point, at);
    else
        snprintf(at, POINT_SIZE, "%s", where);
}

// Within a test, "start" and "end" are its own.
static bool resolve_in_test(const struct test_filter *tests, const char *where, char at[POINT_SIZE],
                            struct error *error)
{
    if (point_of(where).process) {
        copy_where(at, where);
        return true;
    }
    const struct test_attempt *attempt = test_filter_attempt(tests, error);
    if (attempt)
        point_format(test_edge(reader_run(tests->reader), attempt, text_is(where, "end")), at);
    return attempt;
}

bool selection_resolve_where(const struct query_scope *scope, struct selection selection,
                             char at[POINT_SIZE], struct error *error)
{
    const char *where = without_link(selection.at);
    if (text_is(where, "failure")) {
        findings_search_failures(scope, true);
        const struct failure *failure = selection_find_failure(scope, selection, error);
        if (failure)
            copy_where(at, failure->point);
        return failure;
    }
    if (!selection.test) {
        copy_where(at, where);
        return true;
    }
    struct test_filter tests;
    bool found = test_filter_open(&tests, scope, selection.test, TESTS_ALWAYS, error) &&
                 resolve_in_test(&tests, where, at, error);
    test_filter_close(&tests);
    return found;
}

static bool open_in_test(const struct query_scope *scope, struct selection selection,
                         const char *fallback, struct selected_point *selected, struct error *error)
{
    // With marks, only this test's failure needs a point.
    if (run_has_marks(reader_run(scope->reader)))
        findings_list_failures(scope);
    else
        findings_search_failures(scope, true);
    struct test_filter tests;
    bool found = test_filter_open(&tests, scope, selection.test, TESTS_UNLESS_FAILURE, error) &&
                 find_test_failure(scope, &tests, selection.process, &selected->failure, error) &&
                 (selected->failure || resolve_in_test(&tests, fallback, selected->at, error));
    if (found && !selected->failure)
        query_scope_note(scope, "the test \"%s\" did not fail, so this is its %s",
                         tests.chosen.name, fallback);
    test_filter_close(&tests);
    return found;
}

// One bug may fail hundreds of tests, and each point takes a search.
static void search_failures(const struct query_scope *scope, struct selection selection,
                            bool always)
{
    enum { MOST_SEARCHED = 3 };
    const struct run *run = reader_run(scope->reader);
    if (selection.needs_one_failure && !run->searched && run_has_marks(run)) {
        findings_list_failures(scope);
        const struct failure *first =
            run->failures.count > MOST_SEARCHED ? run->failures.items : NULL;
        if (first && !selection.process && !selection.test) {
            findings_locate_failure(scope, first);
            if (*first->point)
                return;
        }
    }
    findings_search_failures(scope, always);
}

// Fills in either the opening's `failure` or its `at`.
static bool choose_time(const struct query_scope *scope, struct selection selection,
                        const char *fallback, struct selected_point *selected, struct error *error)
{
    if (!selection.at && selection.test)
        return open_in_test(scope, selection, fallback, selected, error);
    if (!selection.at) {
        search_failures(scope, selection, false);
        if (!selection.worker)
            selected->failure =
                selection_first_failure(reader_run(scope->reader), selection.process);
        copy_where(selected->at, fallback);
        return true;
    }
    if (!selection_check_where("--at", selection.at, error))
        return false;
    bool is_point = selection_point_in(selection.at).process;
    bool is_failure = text_is(without_link(selection.at), "failure");
    if (is_point && selection.test)
        return fail_as(error, ERROR_INVALID,
                       "--test opens in that test, so it does not go with a point");
    if (!is_point)
        search_failures(scope, selection, is_failure);
    if (!is_failure)
        return selection_resolve_where(scope, selection, selected->at, error);
    selected->failure = selection_find_failure(scope, selection, error);
    return selected->failure;
}

// A script often runs `java -version` or `javac` before the program.
static int first_program(const struct run *run)
{
    ARRAY_EACH (process, &run->processes) {
        const struct query_ops *ops = runtime_of(process)->queries;
        if (!ops->is_tool || !ops->is_tool(process))
            return process->id;
    }
    return 1;
}

// A failure mostly begins in the last process to start, and is passed up from there.
static int last_to_fail(const struct run *run)
{
    int id = first_program(run);
    ARRAY_EACH (process, &run->processes)
        if (process->status > 0)
            id = process->id;
    return id;
}

bool selection_resolve(const struct query_scope *scope, struct selection selection,
                       const char *fallback, struct selected_point *selected, struct error *error)
{
    *selected = (struct selected_point){0};
    if (!choose_time(scope, selection, fallback, selected, error))
        return false;
    const struct failure *failure = selected->failure;
    if (failure)
        copy_where(selected->at, failure->point);
    if (failure && failure->guessed)
        query_scope_note(scope, "where it failed is a guess: %.*s",
                         (int)strcspn(failure->message, "\n"), failure->message);

    const struct run *run = reader_run(scope->reader);
    struct point point = point_of(selected->at);
    int id = selection.process ?: point.process ?: last_to_fail(run);
    selected->process = selection_find_process(scope->reader, id, error);
    if (!selected->process)
        return false;
    if (run->processes.count > 1)
        query_scope_note(
            scope,
            "this is process %d of %zu; `reprise info` lists them, and --process picks another", id,
            run->processes.count);

    ARRAY_EACH (worker, &selected->process->workers)
        if (worker->thread == point.thread)
            selected->thread = point.thread;
    if (selection.worker &&
        !selection_find_worker(selected->process, selection.worker, &selected->thread, error))
        return false;
    selection_note_incomplete(scope, id);
    return true;
}

enum { LAST_LINE = INT32_MAX / 2 };

bool selection_cut_number(char *text, int *number, struct error *error)
{
    *number = 0;
    char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return true;
    long value = strtol(colon + 1, NULL, 10);
    if (value < 1 || value > LAST_LINE)
        return fail_as(error, ERROR_INVALID,
                       "a line or a column takes a number from 1 to %d, not \"%s\"", LAST_LINE,
                       colon + 1);
    *colon = 0;
    *number = (int)value;
    return true;
}
