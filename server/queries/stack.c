// The query `stack`: the stacks of a process's threads at one point.
#include "server/queries/query.h"

static bool add_test(struct query_request *request, const struct selected_point *selected,
                     json_t *answer, struct error *error)
{
    if (selected->failure) {
        const char *name = selected->failure->test;
        json_object_set_new(answer, "test", *name ? json_text(name) : json_null());
        return true;
    }
    struct test_filter *tests = &request->tests;
    if (!test_filter_open(tests, &request->scope, query_selection(request).test, TESTS_IF_RECORDED,
                          error))
        return false;
    const json_t *first = json_array_get(json_object_get(answer, "threads"), 0);
    const char *name;
    test_filter_passes(tests, point_of(string_member(first, "point") ?: selected->at), 0, &name);
    test_filter_label(tests, answer, tests->chosen.name ?: name);
    return true;
}

static bool is_ending(const struct selected_point *selected)
{
    if (!selected->failure)
        return text_is(selected->at, "end");
    return selected->failure->kind == FAILURE_TIMEOUT || selected->failure->kind == FAILURE_SIGNAL;
}

static json_t *answer_stack(struct query_request *request, struct error *error)
{
    const struct query_scope *scope = &request->scope;
    struct selected_point selected;
    if (!query_select_point(request, query_selection(request), "end", &selected, error))
        return NULL;
    const struct query_ops *ops = query_runtime(scope)->queries;
    if (!ops->stack) {
        runtime_lacks(query_runtime(scope), "a stack", error);
        return NULL;
    }
    struct target *target = query_go_to(request, selected.at, error);
    if (!target)
        return NULL;
    struct point point = target->present->point;
    const char *shortfall = target->present->shortfall;
    if (shortfall)
        selected.failure = NULL;
    json_t *answer = ops->stack(scope, target, is_ending(&selected), error);
    if (!answer)
        return NULL;
    if (shortfall)
        json_object_set_new(answer, "shortfall", json_text(shortfall));

    // Its first pass would compete with the replays of the other threads.
    debugger_stop(request->debugger);
    json_t *threads = json_object_get(answer, "threads");
    if ((!ops->other_stacks ||
         ops->other_stacks(scope, point, is_ending(&selected), threads, error)) &&
        add_test(request, &selected, answer, error))
        return answer;
    json_decref(answer);
    return NULL;
}

static bool is_library(const json_t *frames, size_t index)
{
    return flag_member(json_array_get(frames, index), "library");
}

// Counts the frames down to the user's outermost, or all of them if none is the user's.
static size_t count_down_to_users(const struct query_ops *ops, const json_t *frames)
{
    for (size_t count = json_array_size(frames); count; count--) {
        const char *url = string_member(json_array_get(frames, count - 1), "url");
        if (ops->is_users_url ? ops->is_users_url(url) : !is_library(frames, count - 1))
            return count;
    }
    return json_array_size(frames);
}

static void print_locals(FILE *file, const json_t *frame, const char *indent)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(frame, "locals"), name, value) {
        fprintf(file, "%s    ", indent);
        print_untrusted(file, name, false);
        fputs(" = ", file);
        print_string(file, value);
        fputc('\n', file);
    }
}

// Counts the frames from `index` on that one line stands for. Of a run of frames that are marked as
// a library's, the outermost stays, since that is the one that the user called.
static size_t count_folded(const json_t *frames, size_t index)
{
    size_t end = index;
    while (is_library(frames, end))
        end++;
    return end - index > 2 ? end - index - 1 : 0;
}

// The runtime's own frames would bury the user's, so only JSON has them, unless one is on top. The
// same goes for a test runner, or another library that has called all of the user's frames. If the
// point is in a library that the user did not call, that library is all there is to see.
static void print_frames(FILE *file, const struct query_scope *scope, const json_t *owner,
                         const char *indent)
{
    const struct query_ops *ops = query_runtime(scope)->queries;
    const char *builtin = ops->builtin_url_prefix;
    const json_t *frames = json_object_get(owner, "frames");
    size_t count = count_down_to_users(ops, frames);
    bool is_foreign = count && is_library(frames, count - 1);
    bool has_point = string_member(owner, "point");
    bool folds = !is_foreign || !(has_point || flag_member(owner, "deadlocked"));
    for (size_t index = 0; index < count; index++) {
        size_t folded = folds && (index || !is_foreign) ? count_folded(frames, index) : 0;
        if (folded)
            fprintf(file, "%s… %zu frames of libraries\n", indent, folded);
        index += folded;
        const json_t *frame = json_array_get(frames, index);
        bool is_builtin = builtin && starts_with(string_member(frame, "url"), builtin);
        if (index && is_builtin)
            continue;
        fprintf(file, "%sat ", indent);
        print_frame(file, scope, frame);
        fputc('\n', file);
        if (is_library(frames, index) ? is_foreign && has_point && !index : !is_builtin)
            print_locals(file, frame, indent);
    }
}

static void print_each(FILE *file, const char *label, const json_t *strings)
{
    json_t *string;
    size_t index;
    json_array_foreach (strings, index, string) {
        fputs(label, file);
        print_string(file, string);
        fputc('\n', file);
    }
}

static void print_heading(FILE *file, const json_t *thread)
{
    print_member(file, thread, "name");
    if (string_member(thread, "state")) {
        const json_t *awaits = json_object_get(thread, "awaits");
        fputs(", ", file);
        print_member(file, thread, "state");
        fputs(awaits ? " " : "", file);
        print_member(file, awaits, "text");
        fputs(flag_member(thread, "deadlocked") ? ", in a deadlock:\n" : ":\n", file);
    } else if (string_member(thread, "point")) {
        fprintf(file, ", at %s:\n", string_member(thread, "point"));
    } else {
        fputs(json_object_get(thread, "nativeFrames") ? ":\n" : ": in its event loop\n", file);
    }
}

static void print_thread(FILE *file, const struct query_scope *scope, const json_t *thread)
{
    json_t *each;
    size_t index;
    print_heading(file, thread);
    print_each(file, "  holds ", json_object_get(thread, "holds"));
    print_each(file, "  in ", json_object_get(thread, "nativeFrames"));
    print_frames(file, scope, thread, "  ");
    json_array_foreach (json_object_get(thread, "scheduled"), index, each) {
        fputs("  scheduled by ", file);
        print_member(file, each, "description");
        fputc('\n', file);
        print_frames(file, scope, each, "    ");
    }
    json_array_foreach (json_object_get(thread, "waits"), index, each) {
        const json_t *start = json_array_get(json_object_get(each, "scheduled"), 0);
        fputs("  its event loop was waiting for ", file);
        print_member(file, each, "what");
        fputs(start ? ", started\n" : "\n", file);
        print_frames(file, scope, start, "    ");
    }
}

static void print_stack(const struct query_request *request, const json_t *answer, FILE *file)
{
    json_t *each;
    size_t index;
    json_array_foreach (json_object_get(answer, "threads"), index, each) {
        fputs(index ? "\n" : "", file);
        print_thread(file, &request->scope, each);
    }
    if (int_member(answer, "unlistedThreads"))
        fprintf(file, "\n… and %d more threads\n", int_member(answer, "unlistedThreads"));
    if (string_member(answer, "test")) {
        fputs("\nThis is in the test ", file);
        print_member(file, answer, "test");
        fputc('\n', file);
    }
    json_array_foreach (json_object_get(answer, "deadlocks"), index, each) {
        fputc('\n', file);
        print_untrusted(file, string_member(each, "text"), true);
        fputc('\n', file);
    }
}

static const struct query_parameter parameters[] = {
    ONE_POINT_PARAMETERS,
    JSON_PARAMETER("print it as JSON"),
    ONE_THREAD_PARAMETERS,
    {0},
};

const struct query stack_query = {
    .name = "stack",
    .summary = "show every thread's stack and locals at a point",
    .usage = "FILE [OPTIONS]",
    .description = "Shows the stacks of a process's threads with their local variables, and what "
                   "scheduled the\n"
                   "code that is running. For a run that hung, it also shows what the event loop "
                   "was waiting for.",
    .example = "flaky.reprise --at failure",
    .parameters = parameters,
    .answer = answer_stack,
    .print = print_stack,
};
