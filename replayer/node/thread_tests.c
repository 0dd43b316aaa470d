#include "replayer/node/thread_tests.h"

#include "replayer/process/requests.h"

#include <stdlib.h>

static int compare_attempts(const void *attempt, const void *span)
{
    uint64_t a = *(const uint64_t *)attempt, b = ((const struct test_span *)span)->attempt;
    return (a > b) - (a < b);
}

struct test_span *thread_tests_find(const struct thread_tests *tests, uint64_t attempt)
{
    return tests->spans.count ? bsearch(&attempt, tests->spans.items, tests->spans.count,
                                        sizeof *tests->spans.items, compare_attempts)
                              : NULL;
}

static bool any_overlap(const struct thread_tests *tests)
{
    for (size_t i = 1; i < tests->spans.count; i++)
        if (tests->spans.items[i].start < tests->spans.items[i - 1].end)
            return true;
    return false;
}

bool thread_tests_read(struct thread_tests *tests, struct reader *reader, int process, int thread,
                       struct error *error)
{
    const mark_list *marks = reader_marks(reader, error);
    if (!marks)
        return false;
    ARRAY_EACH (mark, marks) {
        if (mark->process != process || mark->thread != thread || mark->kind == MARK_ERROR)
            continue;
        uint64_t attempt = (uint64_t)mark->attempt;
        bool starts = mark->kind == MARK_START || mark->kind == MARK_RETRY;
        if (starts)
            ARRAY_PUSH(
                &tests->spans,
                (struct test_span){.attempt = attempt, .start = mark->event, .end = INT64_MAX});
        if (starts || mark->kind == MARK_RESUME)
            ARRAY_PUSH(&tests->switches,
                       (struct test_switch){.event = mark->event, .attempt = attempt});
        else if (thread_tests_find(tests, attempt))
            thread_tests_find(tests, attempt)->end = mark->event;
    }
    if (!any_overlap(tests))
        tests->switches.count = 0;
    return true;
}

void thread_tests_free(struct thread_tests *tests)
{
    free(tests->spans.items);
    free(tests->switches.items);
}

bool replica_follow_tests(struct replica *replica, const struct thread_tests *tests,
                          struct error *error)
{
    if (!tests->switches.count || node_status_of(replica_status(replica)).lacks_inspector)
        return true;
    struct message request = {
        .type = REQUEST_FOLLOW_TESTS,
        .size = (uint32_t)(tests->switches.count * sizeof *tests->switches.items),
    };
    return replica_run(replica, request, tests->switches.items, (struct observer){0}, error);
}
