// The query `diff`: where a passing and a failing run first went different ways. It puts the
// passing run in the request's `scope`, and the failing one in `other`.
#include "server/queries/findings.h"
#include "server/queries/query.h"

enum { PASSING, FAILING, SIDES };

static const char *const side_names[SIDES] = {[PASSING] = "passing", [FAILING] = "failing"};

static void put_passing_run_first(struct query_request *request)
{
    bool first_failed = reader_run(request->scope.reader)->status;
    bool second_failed = reader_run(request->other.reader)->status;
    if (first_failed == second_failed) {
        query_scope_note(&request->scope, "both runs %s; the second is called the failing one",
                         first_failed ? "failed" : "passed");
    } else if (first_failed) {
        struct query_scope failing = request->scope;
        request->scope = request->other;
        request->other = failing;
    }
}

// Without a failure to go by, it is the first runtime in the run that can compare two runs.
static const struct runtime_ops *runtime_to_compare(const struct run *run, struct point failure)
{
    ARRAY_EACH (process, &run->processes)
        if (failure.process ? process->id == failure.process : !!runtime_of(process)->queries->diff)
            return runtime_of(process);
    return run->processes.count ? runtime_of(run->processes.items) : *all_runtimes;
}

// Folders differ between runs.
static bool is_same_file(const char *a, const char *b)
{
    return text_is(basename(a ?: ""), basename(b ?: ""));
}

// Gives the last attempt at the failure's test. If there is a point, the attempt begins before it.
// A point in a runtime with one timeline names no thread.
static const struct test_attempt *find_attempt(const struct test_log *log,
                                               const struct failure *failure, struct point point,
                                               bool has_one_timeline)
{
    const struct test_attempt *found = NULL;
    ARRAY_EACH (attempt, &log->attempts) {
        const struct test *test = &log->tests.items[attempt->test];
        bool is_before = attempt->start->process == point.process &&
                         (has_one_timeline || attempt->start->thread == point.thread) &&
                         attempt->start->event <= point.event;
        if (!text_is(test->name, failure->test) || !is_same_file(test->file, failure->test_file) ||
            test->status == TEST_SKIPPED || (point.process && !is_before))
            continue;
        if (!found || point.process || test->line == failure->test_line)
            found = attempt;
    }
    return found;
}

static size_t count_earlier_tests(const struct test_log *log, const struct test_attempt *attempt)
{
    size_t count = 0;
    for (const struct test_attempt *other = log->attempts.items; other < attempt; other++) {
        const struct test *test = &log->tests.items[other->test];
        count += other->start->process == attempt->start->process && test->status != TEST_SKIPPED &&
                 is_same_file(test->file, log->tests.items[attempt->test].file);
    }
    return count;
}

static struct point point_of_mark(const struct mark *mark)
{
    if (!mark)
        return (struct point){0};
    return (struct point){.process = mark->process, .thread = mark->thread, .event = mark->event};
}

// Finds the test that failed in both runs, which may have run other tests before it.
static bool pair_tests(const struct query_request *request, const struct failure *failure,
                       const struct query_ops *ops, struct diff_options *options,
                       struct error *error)
{
    struct test_filter passing = {0}, failing = {0};
    bool ok = test_filter_open(&passing, &request->scope, NULL, TESTS_IF_RECORDED, error) &&
              test_filter_open(&failing, &request->other, NULL, TESTS_IF_RECORDED, error);
    const struct test_attempt *good = find_attempt(&passing.log, failure, (struct point){0}, false);
    const struct test_attempt *bad =
        find_attempt(&failing.log, failure, options->failure, ops->has_one_timeline);
    if (ok && good && bad) {
        size_t before_good = count_earlier_tests(&passing.log, good);
        size_t before_bad = count_earlier_tests(&failing.log, bad);
        options->passing_start = point_of_mark(good->start);
        options->passing_end = point_of_mark(good->end);
        options->failing_start = point_of_mark(bad->start);
        options->follows_other_tests = before_good != before_bad;
        if (options->follows_other_tests)
            query_scope_note(&request->other,
                             "this test came after %zu other%s of its file in the failing run, and "
                             "after %zu in the passing run",
                             before_bad, before_bad == 1 ? "" : "s", before_good);
    }
    test_filter_close(&passing);
    test_filter_close(&failing);
    return ok;
}

static json_t *answer_diff(struct query_request *request, struct error *error)
{
    put_passing_run_first(request);
    struct query_scope *passing = &request->scope, *failing = &request->other;
    const struct run *run = reader_run(failing->reader);
    struct selection selection = query_selection(request);
    findings_search_failures(failing, selection.test);
    const struct failure *failure = selection.test
                                        ? selection_find_failure(failing, selection, error)
                                        : selection_first_failure(run, EVERY_PROCESS);
    if (selection.test && !failure)
        return NULL;
    struct point point = point_of(failure ? failure->point : "");
    if ((failure && !selection_find_process(failing->reader, point.process, error)) ||
        !query_select_threads(passing, selection, error) ||
        !query_select_threads(failing, selection, error))
        return NULL;
    const struct runtime_ops *runtime = runtime_to_compare(run, point);
    if (!runtime->queries->diff) {
        runtime_lacks(runtime, "a comparison of two runs", error);
        return NULL;
    }
    struct diff_options options = {.failure = point};
    if (failure && !pair_tests(request, failure, runtime->queries, &options, error))
        return NULL;
    json_t *differences = runtime->queries->diff(passing, failing, &options, error);
    return differences ? json_pack("{so}", "differences", differences) : NULL;
}

static void print_place(FILE *file, const struct query_scope *scope, const json_t *frame)
{
    print_frame(file, scope, frame);
    if (string_member(frame, "calling")) {
        fputs(", inside ", file);
        print_member(file, frame, "calling");
    }
    fprintf(file, ", at %s\n", string_member(frame, "point"));
}

// Where a runtime has several threads on one timeline, a frame names its own.
static void print_thread(FILE *file, const char *before, const json_t *frame, const char *after)
{
    fprintf(file, "%s\"", before);
    print_member(file, frame, "thread");
    fprintf(file, "\"%s", after);
}

static void print_switch(FILE *file, const struct query_scope *scope, const json_t *frame, int side)
{
    const json_t *left = json_object_get(frame, "left");
    const char *state = string_member(left, "state");
    fprintf(file, "  the %s run ", side_names[side]);
    if (!left) {
        print_thread(file, "stayed with thread ", frame, " in ");
        print_place(file, scope, frame);
        return;
    }
    print_thread(file, "switched from thread ", left, "");
    print_thread(file, " to ", frame, "\n");
    print_thread(file, "    ", left,
                 text_is(state, "running") ? " lost its turn in "
                 : text_is(state, "ended") ? " had ended after "
                                           : " had to wait in ");
    print_place(file, scope, left);
    print_thread(file, "    ", frame, " went on in ");
    print_place(file, scope, frame);
}

static void print_side(FILE *file, const struct query_scope *scope, const json_t *difference,
                       int side)
{
    const char *kind = string_member(difference, "kind");
    const json_t *frame = json_object_get(difference, side_names[side]);
    const json_t *link = json_array_get(json_object_get(frame, "scheduled"), 0);
    const json_t *later = json_object_get(frame, "callbacksLater");
    if (text_is(kind, "switch")) {
        print_switch(file, scope, frame, side);
        return;
    }
    fprintf(file, "  the %s run %s ", side_names[side],
            text_is(kind, "none")         ? "was last in"
            : flag_member(frame, "ended") ? "ran no more of your code after"
                                          : "went on in");
    print_place(file, scope, frame);
    if (!text_is(kind, "order"))
        return;
    if (link) {
        fputs("    scheduled by ", file);
        print_member(file, link, "description");
        fputs(" in ", file);
        print_frame(file, scope, json_array_get(json_object_get(link, "frames"), 0));
        fputc('\n', file);
    }
    if (json_is_integer(later))
        fprintf(file, "    the %s run came to that %lld callback%s later\n", side_names[!side],
                json_integer_value(later), json_integer_value(later) == 1 ? "" : "s");
}

// Each row has a member `label`, and a text for each side.
static void print_rows(FILE *file, const json_t *rows, const char *heading, const char *label)
{
    json_t *row;
    size_t index;
    json_array_foreach (rows, index, row) {
        fprintf(file, "%s    ", index ? "" : heading);
        print_member(file, row, label);
        for (int side = 0; side < SIDES && *string_member(row, side_names[side]); side++) {
            fprintf(file, "%s %s ", side ? "," : ":", side_names[side]);
            print_member(file, row, side_names[side]);
        }
        fputc('\n', file);
    }
}

static void print_heading(FILE *file, const json_t *difference)
{
    const char *since = string_member(difference, "since");
    const char *kind = string_member(difference, "kind");
    fputs(text_is(since, "call")      ? "From the start of the call that failed, "
          : text_is(since, "meeting") ? "After the runs had parted and met again, "
          : text_is(since, "test")    ? "From the start of the test and its hooks, "
          : text_is(since, "file")    ? "From the top of the file that failed, "
                                      : "From the start, ",
          file);
    const json_t *failing = json_object_get(difference, side_names[FAILING]);
    if (text_is(kind, "switch")) {
        fputs(flag_member(difference, "guessed")
                  ? "the likeliest cause is this switch of threads (a guess):\n"
                  : "the runs first part at a switch of threads:\n",
              file);
        return;
    }
    if (string_member(failing, "thread"))
        print_thread(file, "in ", failing, ", ");
    if (text_is(kind, "none"))
        fputs("both runs went the same way up to the failure:\n", file);
    else
        fprintf(file, "%s difference is %s:\n", text_is(since, "meeting") ? "a later" : "the first",
                text_is(kind, "order")    ? "which callback came next"
                : text_is(kind, "branch") ? "a branch"
                                          : "that one run ended");
}

static void print_diff(const struct query_request *request, const json_t *answer, FILE *file)
{
    json_t *differences = json_object_get(answer, "differences"), *difference;
    size_t index;
    if (!json_array_size(differences))
        fputs("Both runs went the same way through your own code.\n", file);
    json_array_foreach (differences, index, difference) {
        fputs(index ? "\n" : "", file);
        print_heading(file, difference);
        print_side(file, &request->scope, difference, PASSING);
        print_side(file, &request->other, difference, FAILING);
        if (string_member(difference, "reason")) {
            fputs("  in the failing run, ", file);
            print_member(file, difference, "reason");
            fputc('\n', file);
        }
        print_rows(file, json_object_get(difference, "variables"),
                   "  variables that differ there:\n", "name");
        print_rows(file, json_object_get(difference, "inputs"),
                   "  inputs that differed, the nearest first:\n", "what");
    }
}

static const struct query_parameter parameters[] = {
    TEST_PARAMETER("the failure of this test (the first)"),
    JSON_PARAMETER("print it as JSON"),
    {0},
};

const struct query diff_query = {
    .name = "diff",
    .summary = "find where a passing and a failing run first went different ways",
    .usage = "PASSING FAILING [OPTIONS]",
    .description =
        "Follows two runs of the same test through your own code until they part, and shows what\n"
        "differed there: the order of two callbacks, a switch of threads, or a branch with its\n"
        "variables and inputs. The recordings may be given in either order.",
    .example = "green.reprise red.reprise",
    .parameters = parameters,
    .takes = "two recordings",
    .takes_two_recordings = true,
    .answer = answer_diff,
    .print = print_diff,
};
