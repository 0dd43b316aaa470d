#include "cli/query_common.h"
#include "cli/test_scope.h"
#include "replayer/redact/scrubber.h"

#include <string.h>

static void print_text(const struct run *run, const struct test_log *log, const struct test *test)
{
    double duration_ms = test_duration_ms(log, test);
    printf("%-11s", test_status_name(test->status));
    if (duration_ms < 0 || test->status == TEST_SKIPPED)
        printf("%14s", "");
    else
        printf("%9.1f ms  ", duration_ms);
    print_untrusted(stdout, test->name, false);
    if (*test->file) {
        fputs("  ", stdout);
        print_file_and_line(run, test->file, test->line);
    }
    if (test->attempts.count > 1)
        printf("  (%zu attempts)", test->attempts.count);
    putchar('\n');
}

static void print_json(const struct run *run, const struct test_log *log, const struct test *test)
{
    json_t *json = test_json(run, log, test);
    json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(13));
    putchar('\n');
    json_decref(json);
}

static void print_totals(const size_t counts[TEST_UNFINISHED + 1], size_t total)
{
    printf("%zu test%s", total, total == 1 ? "" : "s");
    const char *before = ": ";
    for (enum test_status status = TEST_PASSED; status <= TEST_UNFINISHED; status++) {
        if (!counts[status])
            continue;
        printf("%s%zu %s", before, counts[status], test_status_name(status));
        before = ", ";
    }
    putchar('\n');
}

// The list often goes to a CI log, and a name may be made from a test's parameters.
static void mask_names(struct reader *reader, struct test_log *log)
{
    secret_list secrets = know_secrets(reader, NO_TIME_LIMIT);
    struct scrubber *mask = scrubber_create(&secrets, WITH_STARS);
    ARRAY_EACH (mark, &log->marks)
        scrub(mask, mark->name, strlen(mark->name));
    scrubber_free(mask);
    secret_list_free(&secrets);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"test", required_argument, NULL, 't'},
                                            {"process", required_argument, NULL, 'p'},
                                            READING_OPTIONS,
                                            {0}};
    struct wishes wishes = {0};
    bool json = false;
    for (int option; (option = next_option(&tests_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'j')
            json = true;
        else
            take_wish(&wishes, option);
    }
    struct reader *reader = open_recording(&tests_cli, argc, argv);
    const struct run *recorded = reader_run(reader);
    const struct process *only = wishes.process ? process_numbered(reader, wishes.process) : NULL;
    struct test_scope scope;
    test_scope_open(&scope, reader, wishes.test, TESTS_ALWAYS);
    mask_names(reader, &scope.log);
    size_t counts[TEST_UNFINISHED + 1] = {0}, total = 0;
    ARRAY_EACH (test, &scope.log.tests) {
        if ((wishes.test && !test_is(test, scope.chosen)) ||
            (only && test_last_attempt(&scope.log, test)->start->process != only->id))
            continue;
        (json ? print_json : print_text)(recorded, &scope.log, test);
        counts[test->status]++;
        total++;
    }
    if (!scope.log.tests.count)
        say("no runner that reprise knows ran a test here");
    else if (!json)
        print_totals(counts, total);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the answer: %m");
    ARRAY_EACH (process, &recorded->processes)
        if (!only || process == only)
            say_if_incomplete(recorded, process);
    test_scope_close(&scope);
    reader_close(reader);
    return 0;
}

const struct command tests_cli = {
    "tests",
    "list the tests that ran",
    "usage: reprise tests FILE [--test NAME] [--json] [--process N]\n\n"
    "Lists each test with its status, its duration and where it is declared, in the order of the\n"
    "run. It needs no replay.\n\n"
    "  --test NAME    only this test\n"
    "  --json         print a line of JSON for each, with the points of its start and end\n"
    "  --process N    only the tests of this process\n" READING_HELP "\n"
    "Example:\n"
    "  reprise tests flaky.reprise\n",
    run,
};
