#include "replayer/run/tests.h"

#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef ARRAY(size_t) index_list;

struct process_marks {
    uint64_t first_event; // of its first mark, if it has any
    bool has_marks;
    bool is_nested; // it ran inside a test of an ancestor
    index_list attempts;
    const struct mark *left_open; // the start of the last attempt that never ended, or NULL
    bool left_several_open;
};

bool status_is_cancelled(int status)
{
    int signal = status - SIGNALLED;
    return signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGHUP ||
           signal == SIGPIPE;
}

bool test_is_within(const struct mark *outer, const struct mark *inner)
{
    size_t length = strlen(outer->name);
    return !strncmp(inner->name, outer->name, length) && !strncmp(inner->name + length, " > ", 3);
}

const char *test_status_name(enum test_status status)
{
    static const char *const names[] = {
        [TEST_PASSED] = "passed", [TEST_FAILED] = "failed",         [TEST_SKIPPED] = "skipped",
        [TEST_FLAKY] = "flaky",   [TEST_UNFINISHED] = "unfinished",
    };
    return names[status];
}

// Marks of one thread that follow the same event stay in the order of their list.
static int compare_marks(const struct mark *a, const struct mark *b)
{
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    return (a > b) - (a < b);
}

static int compare_attempts(const void *left, const void *right)
{
    return compare_marks(((const struct test_attempt *)left)->start,
                         ((const struct test_attempt *)right)->start);
}

static void gather_attempts(struct test_log *log, struct process_marks *processes)
{
    json_t *open = json_object(); // indexes, by process and attempt
    ARRAY_EACH (mark, &log->marks) {
        struct process_marks *process = &processes[mark->process];
        if (!process->has_marks)
            process->first_event = mark->event;
        process->has_marks = true;
        const int64_t key[] = {mark->process, mark->attempt};
        const json_t *index = json_object_getn(open, (const char *)key, sizeof key);
        struct test_attempt *attempt =
            index ? &log->attempts.items[json_integer_value(index)] : NULL;
        if (mark->kind == MARK_START || mark->kind == MARK_RETRY) {
            json_object_setn_new_nocheck(open, (const char *)key, sizeof key,
                                         json_integer((json_int_t)log->attempts.count));
            ARRAY_PUSH(&process->attempts, log->attempts.count);
            ARRAY_PUSH(&log->attempts, (struct test_attempt){.start = mark});
        } else if (mark->kind == MARK_ERROR) {
            ARRAY_PUSH(attempt ? &attempt->errors : &log->errors, mark);
        } else if (attempt && mark->kind != MARK_RESUME) {
            attempt->end = mark; // a runner may change its mind, as when a later hook fails
        }
    }
    json_decref(open);
}

static bool has_attempt_at(const struct test_log *log, const struct process_marks *process,
                           uint64_t event)
{
    ARRAY_EACH (index, &process->attempts) {
        const struct test_attempt *attempt = &log->attempts.items[*index];
        if (attempt->start->event < event && (!attempt->end || event <= attempt->end->event))
            return true;
    }
    return false;
}

static void drop_nested(struct test_log *log, const struct run *run,
                        struct process_marks *processes)
{
    ARRAY_EACH (process, &run->processes) {
        struct process_marks *own = &processes[process->id];
        for (int id = process->parent; own->has_marks && id && !own->is_nested;
             id = run->processes.items[id - 1].parent)
            own->is_nested = has_attempt_at(log, &processes[id], own->first_event);
    }
    size_t kept = 0;
    ARRAY_EACH (attempt, &log->attempts) {
        if (processes[attempt->start->process].is_nested)
            free(attempt->errors.items);
        else
            log->attempts.items[kept++] = *attempt;
    }
    log->attempts.count = kept;
    kept = 0;
    ARRAY_EACH (error, &log->errors)
        if (!processes[(*error)->process].is_nested)
            log->errors.items[kept++] = *error;
    log->errors.count = kept;
}

static void note_company(struct test_log *log, struct process_marks *processes)
{
    ARRAY_EACH (attempt, &log->attempts) {
        struct process_marks *own = &processes[attempt->start->process];
        if (attempt->end)
            continue;
        own->left_several_open |= own->left_open && !test_is_within(own->left_open, attempt->start);
        own->left_open = attempt->start;
    }
    ARRAY_EACH (attempt, &log->attempts)
        attempt->has_company =
            !attempt->end && processes[attempt->start->process].left_several_open;
}

// A test that never ended has failed if its process hung in it, or died in it and in no other.
static enum test_status status_of(const struct run *run, const struct test_attempt *attempt)
{
    if (attempt->end)
        return attempt->end->kind == MARK_PASS   ? TEST_PASSED
               : attempt->end->kind == MARK_SKIP ? TEST_SKIPPED
                                                 : TEST_FAILED;
    const struct process *process = &run->processes.items[attempt->start->process - 1];
    bool died =
        !attempt->has_company && process->status > 0 && !status_is_cancelled(process->status);
    return process->complete && (died || run_fact(run, process->id, FACT_TIMEOUT))
               ? TEST_FAILED
               : TEST_UNFINISHED;
}

// These tests have the same name, location and variant. That is usually one test, but a loop can
// declare many.
struct namesakes {
    index_list tests;
    int process;        // that last started one of them
    size_t next_repeat; // among the tests, the next that this process may be running again
};

static bool has_failed_before(const struct test_log *log, size_t index, const struct mark *start)
{
    const struct test *test = &log->tests.items[index];
    const struct test_attempt *last = test_last_attempt(log, test);
    return test->status == TEST_FAILED && (!last->end || last->end->event <= start->event);
}

// Finds the test that the mark starts another attempt at. Within a process the runner says so. A
// test that failed in an earlier process is run again by a retry in a new worker, or by a command
// such as `npm test || npm test`.
static bool find_repeated(const struct test_log *log, struct namesakes *namesakes,
                          const struct mark *start, size_t *test)
{
    if (start->kind == MARK_RETRY) {
        for (size_t i = namesakes->tests.count; i--;)
            if (has_failed_before(log, *test = namesakes->tests.items[i], start))
                return true;
        // A runner may run a whole group again, with the tests that passed or were skipped.
        if (namesakes->tests.count)
            *test = namesakes->tests.items[namesakes->tests.count - 1];
        return namesakes->tests.count;
    }
    if (namesakes->process != start->process) {
        namesakes->process = start->process;
        namesakes->next_repeat = 0;
    }
    size_t position = namesakes->next_repeat++;
    if (position >= namesakes->tests.count)
        return false;
    *test = namesakes->tests.items[position];
    return test_last_attempt(log, &log->tests.items[*test])->start->process != start->process &&
           has_failed_before(log, *test, start);
}

static void gather_tests(struct test_log *log, const struct run *run)
{
    json_t *by_identity = json_object(); // indexes into the groups
    ARRAY(struct namesakes) groups = {0};
    ARRAY_EACH (attempt, &log->attempts) {
        const struct mark *start = attempt->start;
        char *identity =
            format_text("%s\n%d\n%s\n%s", start->file, start->line, start->variant, start->name);
        const json_t *known = json_object_get(by_identity, identity);
        size_t group = known ? (size_t)json_integer_value(known) : groups.count;
        if (!known) {
            json_object_set_new_nocheck(by_identity, identity, json_integer((json_int_t)group));
            ARRAY_PUSH(&groups, (struct namesakes){0});
        }
        free(identity);

        bool repeats = find_repeated(log, &groups.items[group], start, &attempt->test);
        if (!repeats) {
            attempt->test = log->tests.count;
            ARRAY_PUSH(&groups.items[group].tests, attempt->test);
            ARRAY_PUSH(
                &log->tests,
                (struct test){.name = start->name, .file = start->file, .line = start->line});
        }
        struct test *test = &log->tests.items[attempt->test];
        ARRAY_PUSH(&test->attempts, (size_t)(attempt - log->attempts.items));
        enum test_status status = status_of(run, attempt);
        // A runner goes by its last try, even if the test then skips itself.
        bool is_excused =
            status == TEST_SKIPPED && start->kind == MARK_RETRY && test->status == TEST_FAILED;
        if (test->has_failed && status == TEST_PASSED)
            test->status = TEST_FLAKY;
        else if (!repeats || is_excused || status == TEST_PASSED || status == TEST_FAILED)
            test->status = status;
        test->has_failed |= status == TEST_FAILED;
    }
    ARRAY_EACH (group, &groups)
        free(group->tests.items);
    free(groups.items);
    json_decref(by_identity);
}

struct test_log test_log_make(const struct run *run, mark_list marks)
{
    struct test_log log = {.marks = marks};
    struct process_marks *processes = allocate((run->processes.count + 1) * sizeof *processes);
    gather_attempts(&log, processes);
    drop_nested(&log, run, processes);
    note_company(&log, processes);
    for (size_t id = 0; id <= run->processes.count; id++)
        free(processes[id].attempts.items);
    free(processes);
    if (log.attempts.count)
        qsort(log.attempts.items, log.attempts.count, sizeof *log.attempts.items, compare_attempts);
    gather_tests(&log, run);
    return log;
}

void test_log_free(struct test_log *log)
{
    ARRAY_EACH (test, &log->tests)
        free(test->attempts.items);
    ARRAY_EACH (attempt, &log->attempts)
        free(attempt->errors.items);
    free(log->tests.items);
    free(log->attempts.items);
    free(log->errors.items);
    mark_list_free(&log->marks);
    *log = (struct test_log){0};
}
