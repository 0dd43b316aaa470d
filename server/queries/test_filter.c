#include "server/queries/test_filter.h"

#include "base/json_text.h"
#include "base/threads.h"
#include "replayer/failures/failures.h"
#include "server/queries/cache.h"

static bool read_tests(struct test_filter *filter, const struct query_scope *scope, bool may_replay,
                       struct error *error)
{
    bool has_marks = run_has_marks(reader_run(scope->reader));
    struct query_cache *cache = may_replay || has_marks ? scope->cache : NULL;
    if (!cache || !cache->has_tests) {
        if (may_replay && !has_marks)
            query_scope_progress(scope, "finding the tests");
        struct failure_options options = {.memory = scope->memory, .without_replay = !may_replay};
        bool is_read = failures_read_tests(scope->reader, options, &filter->log, error);
        query_scope_progress(scope, NULL);
        if (!is_read || !cache || thread_is_interrupted())
            return is_read;
        cache->tests = filter->log;
        cache->has_tests = true;
    }
    filter->log = cache->tests;
    filter->borrows_log = true;
    return true;
}

bool test_filter_open(struct test_filter *filter, const struct query_scope *scope,
                      const char *wanted, enum test_need need, struct error *error)
{
    const struct run *run = reader_run(scope->reader);
    *filter = (struct test_filter){.reader = scope->reader};
    bool has_marks = run_has_marks(run);

    // The log is still empty, so this looks only at the failures. If none fits, the search below
    // gives the error.
    if (need == TESTS_UNLESS_FAILURE && !has_marks &&
        test_name_choose(run, &filter->log, wanted, &filter->chosen, error))
        return true;

    bool may_replay = wanted || need != TESTS_IF_RECORDED;
    if (!read_tests(filter, scope, may_replay, error) ||
        (wanted && !test_name_choose(run, &filter->log, wanted, &filter->chosen, error)))
        return false;
    if (may_replay || has_marks)
        filter->lookup = test_lookup_open(scope->reader, &filter->log);
    return true;
}

void test_filter_close(struct test_filter *filter)
{
    test_lookup_close(filter->lookup);
    if (!filter->borrows_log)
        test_log_free(&filter->log);
    *filter = (struct test_filter){0};
}

static int rank_of(const struct test *test)
{
    return test->has_failed + (test->status == TEST_FAILED);
}

const struct test_attempt *test_filter_attempt(const struct test_filter *filter,
                                               struct error *error)
{
    // A loop may declare several with one name. The first that failed is meant, as for a failure.
    const struct test *meant = NULL;
    ARRAY_EACH (test, &filter->log.tests)
        if (test_name_is_of(filter->chosen, test) && (!meant || rank_of(test) > rank_of(meant)))
            meant = test;
    if (meant)
        return test_last_attempt(&filter->log, meant);
    fail_as(error, ERROR_INVALID,
            "\"%s\" is a failure outside any test, so it has no start and no end",
            filter->chosen.name);
    return NULL;
}

bool test_filter_process(const struct test_filter *filter, int *process, struct error *error)
{
    *process = EVERY_PROCESS;
    if (!filter->chosen.name)
        return true;
    const struct test_attempt *last = test_filter_attempt(filter, error);
    if (!last)
        return false;
    int only = last->start->process;
    ARRAY_EACH (attempt, &filter->log.attempts)
        if (attempt->start->process != only &&
            test_name_is_of(filter->chosen, &filter->log.tests.items[attempt->test]))
            return true;
    ARRAY_EACH (child, &reader_run(filter->reader)->processes)
        if (child->parent == only)
            return true;
    *process = only;
    return true;
}

void test_filter_range(const struct test_filter *filter, struct point *from, struct point *until)
{
    const struct mark *first = NULL, *last = NULL;
    bool all_ended = true;
    ARRAY_EACH (attempt, &filter->log.attempts) {
        if (!filter->chosen.name || (first && attempt->start->process != first->process) ||
            !test_name_is_of(filter->chosen, &filter->log.tests.items[attempt->test]))
            continue;
        if (!first || attempt->start->event < first->event)
            first = attempt->start;
        if (!attempt->end)
            all_ended = false;
        else if (!last || attempt->end->event > last->event)
            last = attempt->end;
    }
    if (first)
        *from = (struct point){.process = first->process, .event = first->event};
    if (last && all_ended)
        *until = (struct point){.process = last->process, .event = last->event};
}

bool test_filter_passes(const struct test_filter *filter, struct point point, uint64_t attempt,
                        const char **name)
{
    const struct test *test = NULL;
    if (filter->log.tests.count && filter->lookup)
        test = test_lookup_find(filter->lookup, (struct test_lookup_key){.process = point.process,
                                                                         .thread = point.thread,
                                                                         .event = point.event,
                                                                         .attempt = attempt});
    *name = test ? test->name : NULL;
    return !filter->chosen.name || (test && test_name_is_of(filter->chosen, test));
}

void test_filter_label(const struct test_filter *filter, json_t *item, const char *name)
{
    if (filter->lookup)
        json_object_set_new(item, "test", name ? json_text(name) : json_null());
}
