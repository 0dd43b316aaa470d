// The query `exceptions`: what was thrown in or into the user's code, and whether it was caught.
#include "replayer/queries/throws.h"
#include "server/queries/query.h"

#include <stdlib.h>

// Of the throws inside libraries, this many get a point in the user's own frame.
enum { MOST_PLACED = 100 };

// This much of a message tells whether a runner's report is about it.
enum { COMPARED_BYTES = 80 };

struct listing {
    const struct query_request *request;
    throw_list throws;
    int placed;
};

static bool is_worth_placing(void *context, const struct throw *throw)
{
    struct listing *listing = context;
    const char *test;
    return test_filter_passes(&listing->request->tests, throw->point, throw->attempt, &test) &&
           listing->placed++ < MOST_PLACED;
}

// A runner may word the class of an error in its own way.
static bool is_reported_by(const struct throw *throw, const struct mark *mark)
{
    const char *colon = strstr(throw->message, ": ");
    const char *words = colon && !memchr(throw->message, '\n', (size_t)(colon - throw->message))
                            ? colon + strlen(": ")
                            : throw->message;
    size_t size = strcspn(words, "\n");
    return size && memmem(mark->message, strlen(mark->message), words,
                          size < COMPARED_BYTES ? size : COMPARED_BYTES);
}

// A runner catches whatever fails a test. That is no more handled than what ends a program.
static void uncatch_failure(const struct listing *listing, const struct mark *mark,
                            const struct mark *start)
{
    bool has_one_timeline =
        runtime_of(&reader_run(listing->request->scope.reader)->processes.items[mark->process - 1])
            ->queries->has_one_timeline;
    struct throw *last = NULL;
    ARRAY_EACH (throw, &listing->throws) {
        bool is_in_time = throw->point.event <= mark->event + has_one_timeline &&
                          (!start || throw->point.event >= start->event);
        bool is_in_place =
            throw->point.process == mark->process &&
            (has_one_timeline || throw->point.thread == mark->thread) &&
            (!throw->attempt || !mark->attempt || throw->attempt == (uint64_t)mark->attempt);
        if (is_in_time && is_in_place && is_reported_by(throw, mark))
            last = throw;
    }
    if (last)
        last->is_uncaught = true;
}

static const struct mark *start_of(const mark_list *marks, const struct mark *error)
{
    for (const struct mark *mark = error; error->attempt && mark-- > marks->items;)
        if (mark->process == error->process && mark->attempt == error->attempt &&
            (mark->kind == MARK_START || mark->kind == MARK_RETRY))
            return mark;
    return NULL;
}

static bool uncatch_failures(const struct listing *listing, struct error *error)
{
    struct reader *reader = listing->request->scope.reader;
    const mark_list *marks = reader_marks(reader, error);
    if (!marks)
        return false;
    ARRAY_EACH (mark, marks)
        if (mark->kind == MARK_ERROR && mark->process >= 1 &&
            (size_t)mark->process <= reader_run(reader)->processes.count)
            uncatch_failure(listing, mark, start_of(marks, mark));
    return true;
}

// A thread's own order holds among those that follow one event.
static int compare_throws(const void *left, const void *right)
{
    const struct throw *a = *(const struct throw *const *)left,
                       *b = *(const struct throw *const *)right;
    if (a->point.event != b->point.event)
        return a->point.event < b->point.event ? -1 : 1;
    return (a > b) - (a < b);
}

static size_t emit_throws(const struct listing *listing)
{
    const struct test_filter *tests = &listing->request->tests;
    ARRAY(const struct throw *) sorted = {0};
    ARRAY_EACH (throw, &listing->throws)
        ARRAY_PUSH(&sorted, throw);
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof(struct throw *), compare_throws);
    size_t emitted = 0;
    ARRAY_EACH (each, &sorted) {
        const struct throw *throw = *each;
        const char *test;
        if (!test_filter_passes(tests, throw->point, throw->attempt, &test))
            continue;
        json_t *item = json_pack("{so so si so sb}", "point", answer_point(throw->point), "url",
                                 json_text(throw->url), "line", throw->line, "message",
                                 json_text(throw->message), "caught", !throw->is_uncaught);
        test_filter_label(tests, item, test);
        query_emit(listing->request, item);
        emitted++;
    }
    free(sorted.items);
    return emitted;
}

static json_t *answer_exceptions(struct query_request *request, struct error *error)
{
    const struct query_scope *scope = &request->scope;
    struct listing listing = {.request = request};
    bool is_cut = false;
    struct throw_options options = {.throws = &listing.throws,
                                    .is_cut = &is_cut,
                                    .is_wanted = is_worth_placing,
                                    .context = &listing};
    bool fine = query_select_test_threads(request, error);
    for (const struct runtime_ops *const *runtime = all_runtimes; fine && *runtime; runtime++)
        fine = (*runtime)->queries->throws(scope, &options, error);
    fine = fine && uncatch_failures(&listing, error);
    if (fine && !emit_throws(&listing))
        query_scope_note(scope, "nothing was thrown in or into your code%s",
                         request->tests.chosen.name ? " in that test" : "");
    if (fine && is_cut)
        query_scope_note(scope, "the list is cut: it has only the first %d exceptions of a thread",
                         MOST_THROWS);
    ARRAY_EACH (throw, &listing.throws) {
        free(throw->url);
        free(throw->message);
    }
    free(listing.throws.items);
    return fine ? json_null() : NULL;
}

static void print_exception(const struct query_request *request, const json_t *item, FILE *file)
{
    const char *message = string_member(item, "message");
    char *first_line = format_text("%.*s", (int)strcspn(message, "\n"), message);
    fprintf(file, "%s  ", string_member(item, "point"));
    print_location(file, &request->scope, item);
    fputs(flag_member(item, "caught") ? "  caught  " : "  uncaught  ", file);
    print_untrusted(file, first_line, false);
    print_test(file, request->arguments, item);
    fputc('\n', file);
    free(first_line);
}

static const struct query_parameter parameters[] = {
    TEST_PARAMETER("only in this test"),
    JSON_PARAMETER("print a line of JSON for each exception"),
    ALL_THREADS_PARAMETERS,
    {0},
};

const struct query exceptions_query = {
    .name = "exceptions",
    .summary = "list what was thrown, caught or not",
    .usage = "FILE [OPTIONS]",
    .description = "Lists each exception that was thrown in your code or into it, with your line, "
                   "and whether\n"
                   "it was caught. A rejection that an `await` throws is one too.",
    .example = "flaky.reprise --test shipping",
    .parameters = parameters,
    .is_streamed = true,
    .answer = answer_exceptions,
    .print = print_exception,
};
