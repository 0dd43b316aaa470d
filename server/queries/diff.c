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
    json_t *differences = runtime->queries->diff(passing, failing, point, error);
    return differences ? json_pack("{so}", "differences", differences) : NULL;
}

static void print_side(FILE *file, const struct query_scope *scope, const json_t *difference,
                       int side)
{
    const char *kind = string_member(difference, "kind");
    const json_t *frame = json_object_get(difference, side_names[side]);
    const json_t *link = json_array_get(json_object_get(frame, "scheduled"), 0);
    const json_t *later = json_object_get(frame, "callbacksLater");
    fprintf(file, "  the %s run %s ", side_names[side],
            text_is(kind, "none")         ? "was last in"
            : flag_member(frame, "ended") ? "ran no more of your code after"
                                          : "went on in");
    print_frame(file, scope, frame);
    fprintf(file, ", at %s\n", string_member(frame, "point"));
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
    fprintf(file, "%s, %s:\n",
            text_is(since, "call")   ? "From the start of the call that failed"
            : text_is(since, "file") ? "From the top of the file that failed"
                                     : "From the start",
            text_is(kind, "order")    ? "the first difference is which callback came next"
            : text_is(kind, "branch") ? "the first difference is a branch"
            : text_is(kind, "end")    ? "the first difference is that one run ended"
                                      : "both runs went the same way up to the failure");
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
        "differed there: the order of two callbacks, or a branch with its variables and inputs. "
        "The\n"
        "recordings may be given in either order.",
    .example = "green.reprise red.reprise",
    .parameters = parameters,
    .takes = "two recordings",
    .takes_two_recordings = true,
    .answer = answer_diff,
    .print = print_diff,
};
