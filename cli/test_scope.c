#include "cli/test_scope.h"

#include "cli/query_common.h"
#include "replayer/failures/failures.h"

static bool read_tests(struct test_scope *scope, bool with_replay, struct error *error)
{
    struct failure_options options = {.memory = default_memory(), .without_replay = !with_replay};
    test_log_free(&scope->log);
    if (with_replay && !run_has_marks(reader_run(scope->reader)))
        show_progress("finding the tests");
    bool fine = failures_read_tests(scope->reader, options, &scope->log, error);
    show_progress(NULL);
    return fine;
}

void test_scope_open(struct test_scope *scope, struct reader *reader, const char *wanted,
                     enum test_need need)
{
    const struct run *run = reader_run(reader);
    struct error error;
    *scope = (struct test_scope){.reader = reader};
    if (need == TESTS_UNLESS_FAILURE && !run_has_marks(run) &&
        test_choose(run, &scope->log, wanted, &scope->chosen, &error))
        return;
    bool replays = wanted || need != TESTS_IF_RECORDED;
    if (!read_tests(scope, replays, &error))
        die("%s", error.text);
    if (wanted && !test_choose(run, &scope->log, wanted, &scope->chosen, &error))
        die("%s", error.text);
    if (replays || run_has_marks(run))
        scope->lookup = test_lookup_open(reader, &scope->log);
}

void test_scope_close(struct test_scope *scope)
{
    test_lookup_close(scope->lookup);
    test_log_free(&scope->log);
}

static int rank_of(const struct test *test)
{
    return test->has_failed + (test->status == TEST_FAILED);
}

const struct test_attempt *test_scope_attempt(const struct test_scope *scope)
{
    // A loop may declare several with one name. The first that failed is meant, as for a failure.
    const struct test *meant = NULL;
    ARRAY_EACH (test, &scope->log.tests)
        if (test_is(test, scope->chosen) && (!meant || rank_of(test) > rank_of(meant)))
            meant = test;
    if (meant)
        return test_last_attempt(&scope->log, meant);
    die("\"%s\" is a failure outside any test, so it has no start and no end", scope->chosen.name);
}

int test_scope_process(const struct test_scope *scope)
{
    int only = scope->chosen.name ? test_scope_attempt(scope)->start->process : 0;
    ARRAY_EACH (attempt, &scope->log.attempts)
        if (only && attempt->start->process != only &&
            test_is(&scope->log.tests.items[attempt->test], scope->chosen))
            return 0;
    ARRAY_EACH (process, &reader_run(scope->reader)->processes)
        if (process->parent == only)
            return 0;
    return only;
}

bool test_scope_takes(const struct test_scope *scope, const char *point, uint64_t attempt,
                      const char **name)
{
    const struct test *test = NULL;
    if (scope->log.tests.count && scope->lookup)
        test =
            test_lookup_find(scope->lookup, (struct run_moment){.process = point_of(point).process,
                                                                .thread = point_of(point).thread,
                                                                .event = point_of(point).event,
                                                                .attempt = attempt});
    *name = test ? test->name : NULL;
    return !scope->chosen.name || (test && test_is(test, scope->chosen));
}

void test_scope_print_json(const struct test_scope *scope, const char *name)
{
    if (!scope->lookup)
        return;
    fputs(",\"test\":", stdout);
    if (name)
        print_quoted(stdout, name);
    else
        fputs("null", stdout);
}

void test_scope_print_text(const struct test_scope *scope, const char *name)
{
    if (!name || scope->chosen.name)
        return;
    fputs("  [", stdout);
    print_untrusted(stdout, name, false);
    putchar(']');
}
