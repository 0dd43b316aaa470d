#include "cli/query_common.h"

#include "base/json_text.h"
#include "cli/test_scope.h"

#include <stdlib.h>

enum { DEEPEST_INDENT = 40, MOST_LANES = 1000, US_PER_MS = 1000 };

struct printer {
    const struct question *question;
    FILE *file;
    bool any;
    int process, thread;
    ARRAY(double) lanes; // when each is free again

    struct test_scope scope;
    const char *test; // of the call that is being printed, or NULL
    void (*print)(struct printer *printer, const struct call *call);
};

static void print_in_tree(struct printer *printer, const struct call *call)
{
    json_t *argument;
    size_t index;
    show_progress(NULL);
    printf("%10.3f %9.3f ms  %*s", call->start_ms, call->duration_ms,
           2 * (call->depth < DEEPEST_INDENT ? call->depth : DEEPEST_INDENT), "");
    print_untrusted(stdout, call->name, false);
    putchar('(');
    json_array_foreach (call->arguments, index, argument) {
        fputs(index ? ", " : "", stdout);
        print_untrusted(stdout, json_string_value(argument), false);
    }
    fputs(!call->outcome  ? ") never ended"
          : call->threw   ? call->awaited ? ") rejected with " : ") threw "
          : call->awaited ? ") resolved to "
                          : ") returned ",
          stdout);
    print_untrusted(stdout, call->outcome ? call->outcome : "", false);
    fputs("  ", stdout);
    print_place(printer->question, call->url, call->line);
    printf("  %s", call->point);
    test_scope_print_text(&printer->scope, call->depth ? NULL : printer->test);
    putchar('\n');
}

static json_t *details_of(const struct printer *printer, const struct call *call)
{
    json_t *details =
        json_pack("{sO so* ss so si}", "arguments", call->arguments,
                  call->threw ? "threw" : "result", call->outcome ? json_text(call->outcome) : NULL,
                  "point", call->point, "url", json_text(call->url), "line", call->line);
    if (printer->scope.lookup)
        json_object_set_new(details, "test",
                            printer->test ? json_text(printer->test) : json_null());
    return details;
}

static void write_json(FILE *file, json_t *json, const char *after)
{
    json_dumpf(json, file, JSON_COMPACT | JSON_REAL_PRECISION(13));
    fputs(after, file);
    json_decref(json);
}

static void print_as_line(struct printer *printer, const struct call *call)
{
    json_t *line = json_pack("{so si sf sf sb}", "name", json_text(call->name), "depth",
                             call->depth, "startMs", call->start_ms, "durationMs",
                             call->duration_ms, "awaited", call->awaited);
    json_object_update_new(line, details_of(printer, call));
    write_json(stdout, line, "\n");
}

static void write_event(struct printer *printer, json_t *event)
{
    fputs(printer->any ? ",\n" : "", printer->file);
    printer->any = true;
    write_json(printer->file, event, "");
}

static int track_of(const struct call *call, size_t lane)
{
    return call->thread * (MOST_LANES + 1) + (int)lane + 1;
}

static void open_lane(struct printer *printer, const struct call *call)
{
    size_t lane = printer->lanes.count;
    ARRAY_PUSH(&printer->lanes, 0);
    write_event(printer,
                json_pack("{ss ss si si s{so}}", "ph", "M", "name", "thread_name", "pid",
                          call->process, "tid", track_of(call, lane), "args", "name",
                          call->thread_name ? json_text(call->thread_name)
                                            : json_sprintf("%s%s", call->thread ? "Worker" : "main",
                                                           lane ? ", awaited" : "")));
}

// Events on one track must nest, and calls that are awaited need not. So each gets a free lane.
static void write_as_event(struct printer *printer, const struct call *call)
{
    if (printer->process != call->process || printer->thread != call->thread) {
        printer->process = call->process;
        printer->thread = call->thread;
        printer->lanes.count = 0;
        open_lane(printer, call);
    }
    size_t lane = call->awaited || !call->outcome;
    while (lane && lane < printer->lanes.count && lane < MOST_LANES &&
           printer->lanes.items[lane] > call->start_ms)
        lane++;
    if (lane == printer->lanes.count)
        open_lane(printer, call);
    printer->lanes.items[lane] = call->start_ms + call->duration_ms;
    write_event(printer,
                json_pack("{ss so si si sf sf so}", "ph", "X", "name", json_text(call->name), "pid",
                          call->process, "tid", track_of(call, lane), "ts",
                          call->start_ms * US_PER_MS, "dur", call->duration_ms * US_PER_MS, "args",
                          details_of(printer, call)));
}

static void hear_call(void *context, const struct call *call)
{
    struct printer *printer = context;
    if (test_scope_takes(&printer->scope, call->point, call->attempt, &printer->test))
        printer->print(printer, call);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"match", required_argument, NULL, 'M'},
                                            {"in", required_argument, NULL, 'I'},
                                            {"min", required_argument, NULL, 'l'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"test", required_argument, NULL, 't'},
                                            ASKING_OPTIONS,
                                            {0}};
    struct trace_wishes trace = {0};
    struct wishes wishes = {0};
    const char *path = NULL;
    bool json = false;
    for (int option; (option = next_option(&trace_cli, argc, argv, ":o:", options)) != -1;) {
        if (option == 'M' || option == 'I')
            ARRAY_PUSH(option == 'M' ? &trace.names : &trace.files, optarg);
        else if (option == 'l')
            trace.least_ms = (double)duration_option("--min", optarg);
        else if (option == 'o')
            path = optarg;
        else if (option == 'j')
            json = true;
        else
            take_wish(&wishes, option);
    }
    struct reader *reader = open_recording(&trace_cli, argc, argv);
    struct output output = path ? output_open(reader, path) : (struct output){0};
    struct printer printer = {.file = output.file,
                              .print = path   ? write_as_event
                                       : json ? print_as_line
                                              : print_in_tree};
    test_scope_open(&printer.scope, reader, wishes.test, TESTS_IF_RECORDED);
    wishes.process = wishes.process ?: test_scope_process(&printer.scope);
    struct question question = question_about_all(reader, wishes);
    printer.question = &question;
    struct error error;
    trace.as_tree = !path;
    if (path)
        fputs("{\"traceEvents\":[\n", output.file);
    bool fine = answer_trace(&question, &trace, hear_call, &printer, &error);
    if (path && (fine || printer.any)) {
        fputs("\n]}\n", output.file);
        output_finish(&output);
    }
    if (!fine)
        die("%s", error.text);
    test_scope_close(&printer.scope);
    free(printer.lanes.items);
    free(trace.names.items);
    free(trace.files.items);
    return finish_asking(&question);
}

const struct command trace_cli = {
    "trace",
    "list calls with their arguments, results and times",
    "usage: reprise trace FILE [--match GLOB] [--in GLOB] [-o OUT.json] [OPTIONS]\n\n"
    "Prints a tree of calls, each with its start and its duration in the recorded run. One that\n"
    "gives a promise lasts until that has settled. Without patterns, it is all of your own "
    "code.\n\n"
    "  --match GLOB   functions, such as price, 'Cart.*' or '*Order'; may be repeated\n"
    "  --in GLOB      files, such as 'lib/*' or express/lib/view.js; may be repeated\n"
    "  --min TIME     leave out calls that took less, such as 5ms\n"
    "  --test NAME    only in this test\n"
    "  -o, --output OUT  write a file that Perfetto opens instead\n"
    "  --json         print a line of JSON for each call\n" ALL_PROCESSES_HELP "\n"
    "Example:\n"
    "  reprise trace flaky.reprise --match 'Cart.*' --min 1ms\n",
    run,
};
