// The query `profile`: where the recorded time went, as a .cpuprofile.
#include "server/queries/query.h"

#include <stdlib.h>

enum { FUNCTIONS_SHOWN = 20, US_PER_MS = 1000 };

static bool resolve_argument(const struct query_request *request, const char *name,
                             const char *fallback, char at[POINT_SIZE], struct error *error)
{
    struct selection selection = query_selection(request);
    selection.at = string_member(request->arguments, name) ?: fallback;
    return selection_resolve_where(&request->scope, selection, at, error);
}

static void map_to_sources(const struct scripts *scripts, const json_t *nodes)
{
    json_t *node;
    size_t index;
    json_array_foreach (nodes, index, node) {
        json_t *frame = json_object_get(node, "callFrame");
        struct location location = {
            .script = (int)strtol(string_member(frame, "scriptId") ?: "", NULL, 10),
            .spot = {.line = int_member(frame, "lineNumber"),
                     .column = int_member(frame, "columnNumber")}};
        struct source_spot original = scripts_original(scripts, location);
        const struct code *code = original.source.code;
        if (code && (original.source.original != OWN_TEXT || code->own_url))
            json_object_update_new(frame, json_pack("{so si si}", "url",
                                                    json_text(source_url(original.source)),
                                                    "lineNumber", original.spot.line,
                                                    "columnNumber", original.spot.column));
    }
}

static json_t *take_profile(struct query_request *request, struct point from, struct point until,
                            struct error *error)
{
    const struct runtime_ops *runtime = query_runtime(&request->scope);
    if (!runtime->queries->profile) {
        runtime_lacks(runtime, "a profile", error);
        return NULL;
    }
    const struct target *target = query_go_to(request, NULL, error);
    if (!target)
        return NULL;
    struct profile_options options = {
        .recorded = target->recorded, .from = from, .until = until, .interrupt = target->interrupt};
    json_t *profile = runtime->queries->profile(target->timeline, &options, error);
    if (!profile)
        return NULL;
    if (!until.process)
        query_debugger_note_early_end(&request->scope, request->debugger);
    debugger_catch_up(request->debugger);
    map_to_sources(&target->scripts, json_object_get(profile, "nodes"));
    return profile;
}

static json_t *answer_profile(struct query_request *request, struct error *error)
{
    char from[POINT_SIZE], until[POINT_SIZE];
    if (!resolve_argument(request, "from", "start", from, error) ||
        !resolve_argument(request, "to", "end", until, error))
        return NULL;
    if (text_is(from, "end") || text_is(until, "start")) {
        fail_as(error, ERROR_INVALID, "the range ends where it begins, or before");
        return NULL;
    }

    // A test has become two points by now, and those name the thread.
    struct selection selection = query_selection(request);
    selection.test = NULL;
    selection.at = point_of(from).process ? from : point_of(until).process ? until : NULL;
    struct selected_point selected;
    if (!query_select_point(request, selection, "start", &selected, error))
        return NULL;
    json_t *profile = take_profile(request, point_of(from), point_of(until), error);
    if (profile && request->output)
        json_dumpf(profile, request->output, JSON_COMPACT);
    return profile;
}

// Gives a frame for each function, with the `hits` that were in the function itself, most first. A
// profile has a node for each way in which a function was called.
static json_t *rank_functions(const json_t *profile)
{
    json_t *by_key = json_object(), *functions = json_array(), *node;
    size_t index;
    json_array_foreach (json_object_get(profile, "nodes"), index, node) {
        const json_t *frame = json_object_get(node, "callFrame");
        const char *name = string_member(frame, "functionName"), *url = string_member(frame, "url");
        int line = int_member(frame, "lineNumber"), hits = int_member(node, "hitCount");
        if (!name || !url || !hits)
            continue;
        char *key = format_text("%d %d %s %s", line, int_member(frame, "columnNumber"), name, url);
        json_t *function = json_object_get(by_key, key);
        if (!function) {
            function = answer_frame(name, url, line + 1);
            json_object_set_new(function, "key", json_text(key));
            json_object_set_nocheck(by_key, key, function);
            json_array_append_new(functions, function);
        }
        json_object_set_new(function, "hits", json_integer(int_member(function, "hits") + hits));
        free(key);
    }
    json_decref(by_key);
    answer_rank(functions, "hits", "key");
    return functions;
}

static void print_profile(const struct query_request *request, const json_t *profile, FILE *file)
{
    double all_ms = (json_number_value(json_object_get(profile, "endTime")) -
                     json_number_value(json_object_get(profile, "startTime"))) /
                    US_PER_MS;
    double samples = (double)json_array_size(json_object_get(profile, "samples"));
    json_t *functions = rank_functions(profile);
    fputs("      self         function\n", file);
    for (size_t i = 0; i < json_array_size(functions) && i < FUNCTIONS_SHOWN; i++) {
        const json_t *function = json_array_get(functions, i);
        double share = int_member(function, "hits") / samples;
        fprintf(file, "%7.1f ms %5.1f%%  ", share * all_ms, 100 * share);
        if (*string_member(function, "url"))
            print_frame(file, &request->scope, function);
        else
            print_member(file, function, "function");
        fputc('\n', file);
    }
    json_decref(functions);
}

static const struct query_parameter parameters[] = {
    OUTPUT_PARAMETER("also write a profile that DevTools and speedscope open"),
    WHERE_PARAMETER("from", "start, failure or a point (start)"),
    WHERE_PARAMETER("to", "end, failure or a point (end)"),
    TEST_PARAMETER("only this test, whose own those places then are"),
    JSON_PARAMETER("print the profile in place of the list"),
    ONE_THREAD_PARAMETERS,
    {0},
};

const struct query profile_query = {
    .name = "profile",
    .summary = "show where the time went",
    .usage = "FILE [-o OUT.cpuprofile] [OPTIONS]",
    .description = "Profiles one thread of Node, or all of a JVM, and lists the functions that "
                   "took the most time.",
    .example = "slow.reprise -o slow.cpuprofile",
    .parameters = parameters,
    .answer = answer_profile,
    .print = print_profile,
};
