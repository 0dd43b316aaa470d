// The query `trace`: calls with their arguments, results and times. With an output file it writes
// Chrome's trace format, which Perfetto opens, and streams nothing.
#include "server/queries/query.h"

#include <stdlib.h>

enum { DEEPEST_INDENT = 40, MOST_LANES = 1000, US_PER_MS = 1000 };

// The events on one track of a trace file must nest, and calls that are awaited need not. So each
// thread has several tracks, its *lanes*, and such a call goes to one that is free.
struct trace_file {
    FILE *file;
    bool has_events;
    int process, thread; // whose lanes these are
    ARRAY(double) lanes; // when each is free again
};

static void write_event(struct trace_file *trace, json_t *event)
{
    fputs(trace->has_events ? ",\n" : "", trace->file);
    trace->has_events = true;
    print_json(trace->file, event);
    json_decref(event);
}

static int track_of(const struct function_call *call, size_t lane)
{
    return call->thread * (MOST_LANES + 1) + (int)lane + 1;
}

static void add_lane(struct trace_file *trace, const struct function_call *call)
{
    size_t lane = trace->lanes.count;
    ARRAY_PUSH(&trace->lanes, 0);
    json_t *name = call->thread_name ? json_text(call->thread_name)
                                     : json_sprintf("%s%s", call->thread ? "Worker" : "main",
                                                    lane ? ", awaited" : "");
    write_event(trace,
                json_pack("{ss ss si si s{so}}", "ph", "M", "name", "thread_name", "pid",
                          call->point.process, "tid", track_of(call, lane), "args", "name", name));
}

// It takes `details`.
static void write_call(struct trace_file *trace, const struct function_call *call, json_t *details)
{
    if (trace->process != call->point.process || trace->thread != call->thread) {
        trace->process = call->point.process;
        trace->thread = call->thread;
        trace->lanes.count = 0;
        add_lane(trace, call);
    }
    size_t lane = call->awaited || !call->outcome;
    while (lane && lane < trace->lanes.count && lane < MOST_LANES &&
           trace->lanes.items[lane] > call->start_ms)
        lane++;
    if (lane == trace->lanes.count)
        add_lane(trace, call);
    trace->lanes.items[lane] = call->start_ms + call->duration_ms;
    write_event(trace, json_pack("{ss so si si sf sf so}", "ph", "X", "name", json_text(call->name),
                                 "pid", call->point.process, "tid", track_of(call, lane), "ts",
                                 call->start_ms * US_PER_MS, "dur", call->duration_ms * US_PER_MS,
                                 "args", details));
}

struct tracing {
    const struct query_request *request;
    double least_ms;
    bool any_called, any_long_enough;
    char *other_file; // the first that has a function with a matching name, or NULL
    struct trace_file output;
};

static void add_details(json_t *object, const struct function_call *call)
{
    json_t *arguments = json_array();
    for (size_t at = 0; at < call->arguments_size; at += strlen(call->arguments + at) + 1)
        json_array_append_new(arguments, json_text(call->arguments + at));
    json_object_set_new(object, "arguments", arguments);
    if (call->outcome)
        json_object_set_new(object, call->threw ? "threw" : "result", json_text(call->outcome));
    json_object_set_new(object, "point", answer_point(call->point));
    json_object_set_new(object, "url", json_text(call->url));
    json_object_set_new(object, "line", json_integer(call->line));
}

static void take_call(void *context, const struct function_call *call)
{
    struct tracing *tracing = context;
    const struct query_request *request = tracing->request;
    const char *test;
    tracing->any_called = true;
    if (call->duration_ms < tracing->least_ms)
        return;
    tracing->any_long_enough = true;
    if (!test_filter_passes(&request->tests, call->point, call->attempt, &test))
        return;
    json_t *item = request->output
                       ? json_object()
                       : json_pack("{so si sf sf sb}", "name", json_text(call->name), "depth",
                                   call->depth, "startMs", call->start_ms, "durationMs",
                                   call->duration_ms, "awaited", call->awaited);
    add_details(item, call);
    test_filter_label(&request->tests, item, test);
    if (request->output) {
        write_call(&tracing->output, call, item);
    } else {
        query_scope_progress(&request->scope, NULL);
        query_emit(request, item);
    }
}

static void note_other_file(void *context, const char *url)
{
    struct tracing *tracing = context;
    if (!tracing->other_file && *url)
        tracing->other_file = copy_text(url);
}

static void explain_if_empty(const struct tracing *tracing, const struct trace_options *options)
{
    const struct query_scope *scope = &tracing->request->scope;
    if (!tracing->any_called && tracing->other_file && options->names.count)
        query_scope_note(
            scope, "no such function was called in %s, but one was in %s; --in names the files",
            options->files.count ? "those files" : "your own code", tracing->other_file);
    else if (!tracing->any_called)
        query_scope_note(scope, "no function that matches was called");
    else if (!tracing->any_long_enough && tracing->least_ms > 0)
        query_scope_note(scope, "no call that matches took %.0f ms or more", tracing->least_ms);
}

static bool trace_each_runtime(const struct query_scope *scope, const struct trace_options *options,
                               struct error *error)
{
    for (const struct runtime_ops *const *each = all_runtimes; *each; each++) {
        if (!query_scope_has_runtime(scope, *each))
            continue;
        if (!(*each)->queries->trace)
            return runtime_lacks(*each, "a trace", error);
        if (!(*each)->queries->trace(scope, options, error))
            return false;
    }
    return true;
}

static text_list texts_in(const json_t *strings)
{
    text_list texts = {0};
    json_t *string;
    size_t index;
    json_array_foreach (strings, index, string)
        ARRAY_PUSH(&texts, copy_text(json_string_value(string) ?: ""));
    return texts;
}

static json_t *answer_trace(struct query_request *request, struct error *error)
{
    if (!query_select_test_threads(request, error))
        return NULL;
    const json_t *arguments = request->arguments;
    struct tracing tracing = {.request = request,
                              .least_ms = json_number_value(json_object_get(arguments, "min")),
                              .output.file = request->output};
    struct trace_options options = {.names = texts_in(json_object_get(arguments, "match")),
                                    .files = texts_in(json_object_get(arguments, "in")),
                                    .as_tree = !request->output,
                                    .on_call = take_call,
                                    .on_other_file = note_other_file,
                                    .context = &tracing};
    test_filter_range(&request->tests, &options.from, &options.until);
    if (request->output)
        fputs("{\"traceEvents\":[\n", request->output);
    bool done = trace_each_runtime(&request->scope, &options, error);
    if (request->output)
        fputs("\n]}\n", request->output);
    request->keeps_output = tracing.output.has_events;
    if (done)
        explain_if_empty(&tracing, &options);
    text_list_free(&options.names);
    text_list_free(&options.files);
    free(tracing.other_file);
    free(tracing.output.lanes.items);
    return done ? json_null() : NULL;
}

static const char *ending_of(const json_t *call)
{
    bool awaited = flag_member(call, "awaited");
    if (string_member(call, "threw"))
        return awaited ? "rejected with " : "threw ";
    if (string_member(call, "result"))
        return awaited ? "resolved to " : "returned ";
    return "never ended";
}

static void print_call(const struct query_request *request, const json_t *call, FILE *file)
{
    int depth = int_member(call, "depth");
    json_t *argument;
    size_t index;
    fprintf(file, "%10.3f %9.3f ms  %*s", json_real_value(json_object_get(call, "startMs")),
            json_real_value(json_object_get(call, "durationMs")),
            2 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "");
    print_member(file, call, "name");
    fputc('(', file);
    json_array_foreach (json_object_get(call, "arguments"), index, argument) {
        fputs(index ? ", " : "", file);
        print_string(file, argument);
    }
    fprintf(file, ") %s", ending_of(call));
    print_string(file, json_object_get(call, "threw") ?: json_object_get(call, "result"));
    fputs("  ", file);
    print_location(file, &request->scope, call);
    fprintf(file, "  %s", string_member(call, "point"));
    if (!depth)
        print_test(file, request->arguments, call);
    fputc('\n', file);
}

static const struct query_parameter parameters[] = {
    {.name = "match",
     .type = PARAMETER_TEXTS,
     .value_name = "GLOB",
     .help = "functions, such as price, 'Cart.*' or '*Order'; may be repeated"},
    {.name = "in",
     .type = PARAMETER_TEXTS,
     .value_name = "GLOB",
     .help = "files, such as 'lib/*' or express/lib/view.js; may be repeated"},
    {.name = "min",
     .type = PARAMETER_DURATION,
     .value_name = "TIME",
     .help = "leave out calls that took less, such as 5ms"},
    TEST_PARAMETER("only in this test"),
    OUTPUT_PARAMETER("write a file that Perfetto opens instead"),
    JSON_PARAMETER("print a line of JSON for each call"),
    ALL_THREADS_PARAMETERS,
    {0},
};

const struct query trace_query = {
    .name = "trace",
    .summary = "list calls with their arguments, results and times",
    .usage = "FILE [--match GLOB] [--in GLOB] [-o OUT.json] [OPTIONS]",
    .description = "Prints a tree of calls, each with its start and its duration in the recorded "
                   "run. One that\n"
                   "gives a promise lasts until that has settled. Without patterns, it is all of "
                   "your own code.",
    .example = "flaky.reprise --match 'Cart.*' --min 1ms",
    .parameters = parameters,
    .is_streamed = true,
    .answer = answer_trace,
    .print = print_call,
};
