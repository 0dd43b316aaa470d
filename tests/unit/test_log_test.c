// How marks become tests: which attempts are at the same test, and what its status is.
#include "replayer/run/tests.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { PROCESSES = 3 };

struct step {
    int process;
    enum mark_kind kind;
    int64_t attempt;
    const char *name;
};

// Gives such as "sums flaky 2, waits failed 1". Process 3 is a child of process 1.
static char *summary_of(const struct step *steps, size_t count, int status)
{
    struct process processes[PROCESSES] = {
        {.id = 1, .status = status, .complete = true},
        {.id = 2, .complete = true},
        {.id = 3, .parent = 1, .complete = true},
    };
    struct run run = {.processes = {.items = processes, .count = PROCESSES}};
    mark_list marks = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&marks, (struct mark){.process = steps[i].process,
                                         .event = i + 1,
                                         .kind = steps[i].kind,
                                         .attempt = steps[i].attempt,
                                         .name = copy_text(steps[i].name ?: ""),
                                         .file = copy_text(""),
                                         .variant = copy_text(""),
                                         .message = copy_text("")});
    struct test_log log = test_log_make(&run, marks);
    char *summary = copy_text("");
    ARRAY_EACH (test, &log.tests) {
        char *longer = format_text("%s%s%s %s %zu", summary, *summary ? ", " : "", test->name,
                                   test_status_name(test->status), test->attempts.count);
        free(summary);
        summary = longer;
    }
    test_log_free(&log);
    return summary;
}

#define ASSERT_TESTS(expected, status, ...)                                                        \
    do {                                                                                           \
        const struct step steps[] = {__VA_ARGS__};                                                 \
        char *summary = summary_of(steps, COUNT_OF(steps), status);                                \
        assert_string_equal(summary, expected);                                                    \
        free(summary);                                                                             \
    } while (0)

static void namesakes_in_one_process_are_different_tests(void **state)
{
    ASSERT_TESTS("a failed 1, a passed 1", 1,
                 {.process = 1, .kind = MARK_START, .attempt = 1, .name = "a"},
                 {.process = 1, .kind = MARK_FAIL, .attempt = 1},
                 {.process = 1, .kind = MARK_START, .attempt = 2, .name = "a"},
                 {.process = 1, .kind = MARK_PASS, .attempt = 2});
}

static void a_later_process_runs_namesakes_again_in_their_order(void **state)
{
    ASSERT_TESTS("a passed 1, a flaky 2, a passed 1", 1,
                 {.process = 1, .kind = MARK_START, .attempt = 1, .name = "a"},
                 {.process = 1, .kind = MARK_PASS, .attempt = 1},
                 {.process = 1, .kind = MARK_START, .attempt = 2, .name = "a"},
                 {.process = 1, .kind = MARK_FAIL, .attempt = 2},
                 {.process = 2, .kind = MARK_START, .attempt = 1, .name = "a"},
                 {.process = 2, .kind = MARK_PASS, .attempt = 1},
                 {.process = 2, .kind = MARK_START, .attempt = 2, .name = "a"},
                 {.process = 2, .kind = MARK_PASS, .attempt = 2});
}

static void a_test_that_is_run_again_with_its_group_is_not_flaky(void **state)
{
    ASSERT_TESTS("a passed 2", 0, {.process = 1, .kind = MARK_START, .attempt = 1, .name = "a"},
                 {.process = 1, .kind = MARK_PASS, .attempt = 1},
                 {.process = 2, .kind = MARK_RETRY, .attempt = 1, .name = "a"},
                 {.process = 2, .kind = MARK_PASS, .attempt = 1});
}

static void a_failure_is_not_undone_by_a_skip(void **state)
{
    ASSERT_TESTS("a failed 2", 1, {.process = 1, .kind = MARK_START, .attempt = 1, .name = "a"},
                 {.process = 1, .kind = MARK_FAIL, .attempt = 1},
                 {.process = 2, .kind = MARK_START, .attempt = 1, .name = "a"},
                 {.process = 2, .kind = MARK_SKIP, .attempt = 1});
}

static void a_test_without_an_end_has_failed_only_if_its_process_died(void **state)
{
    enum { SEGMENTATION_FAULT = 139, TERMINATED = 143 };
    ASSERT_TESTS("a failed 1", SEGMENTATION_FAULT,
                 {.process = 1, .kind = MARK_START, .attempt = 1, .name = "a"});
    ASSERT_TESTS("a unfinished 1", TERMINATED,
                 {.process = 1, .kind = MARK_START, .attempt = 1, .name = "a"});
}

static void a_child_has_tests_of_its_own_only_outside_its_parents(void **state)
{
    ASSERT_TESTS("outer passed 1", 0,
                 {.process = 1, .kind = MARK_START, .attempt = 1, .name = "outer"},
                 {.process = 3, .kind = MARK_START, .attempt = 1, .name = "inner"},
                 {.process = 3, .kind = MARK_FAIL, .attempt = 1},
                 {.process = 1, .kind = MARK_PASS, .attempt = 1});
    ASSERT_TESTS("outer passed 1, inner failed 1", 0,
                 {.process = 1, .kind = MARK_START, .attempt = 1, .name = "outer"},
                 {.process = 1, .kind = MARK_PASS, .attempt = 1},
                 {.process = 3, .kind = MARK_START, .attempt = 1, .name = "inner"},
                 {.process = 3, .kind = MARK_FAIL, .attempt = 1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(namesakes_in_one_process_are_different_tests),
        cmocka_unit_test(a_later_process_runs_namesakes_again_in_their_order),
        cmocka_unit_test(a_test_that_is_run_again_with_its_group_is_not_flaky),
        cmocka_unit_test(a_failure_is_not_undone_by_a_skip),
        cmocka_unit_test(a_test_without_an_end_has_failed_only_if_its_process_died),
        cmocka_unit_test(a_child_has_tests_of_its_own_only_outside_its_parents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
