// The query `heap`: the live objects by class, or their growth between two points.
#include "server/queries/query.h"

enum { CLASSES_SHOWN = 30 };

// The growth since a point is that of the point's own thread, unless the selection names another.
static bool follow_point(const struct reader *reader, struct point since,
                         struct selection *selection, struct error *error)
{
    if (!since.process || selection_point_in(selection->at).process)
        return true;
    selection->process = selection->process ?: since.process;
    const struct process *process = selection_find_process(reader, selection->process, error);
    if (!process)
        return false;
    ARRAY_EACH (worker, &process->workers)
        if (!selection->worker && worker->thread == since.thread)
            selection->worker = (int)(worker - process->workers.items) + 1;
    return true;
}

static bool count_at(struct query_request *request, const char *at, struct class_counts *counts,
                     FILE *snapshot, struct error *error)
{
    struct target *target = query_go_to(request, at, error);
    return target && target->runtime->queries->heap(target, counts, snapshot, error);
}

static bool count_classes(struct query_request *request, struct class_counts *counts,
                          struct error *error)
{
    const struct query_scope *scope = &request->scope;
    const char *since = string_member(request->arguments, "since");
    struct selection selection = query_selection(request);
    struct selected_point selected;
    if (!follow_point(scope->reader, selection_point_in(since), &selection, error) ||
        !query_select_point(request, selection, "end", &selected, error))
        return false;

    char from[POINT_SIZE];
    struct selection earlier = {.process = scope->process, .at = since, .test = selection.test};
    if (since && !selection_resolve_where(scope, earlier, from, error))
        return false;

    const struct runtime_ops *runtime = query_runtime(scope);
    if (!runtime->queries->heap)
        return runtime_lacks(runtime, "a count of the heap", error);
    if (request->output && !runtime->queries->has_heap_snapshots)
        return runtime_lacks(runtime, "a heap snapshot", error);
    query_scope_progress(scope, "replaying");
    if (since && !count_at(request, from, counts, NULL, error))
        return false;
    class_counts_negate(counts);
    return count_at(request, selected.at, counts, request->output, error);
}

static json_t *answer_heap(struct query_request *request, struct error *error)
{
    struct class_counts counts = {0};
    bool done = count_classes(request, &counts, error);
    json_t *answer = json_pack("{so}", "classes", class_counts_finish(&counts));
    if (done)
        return answer;
    json_decref(answer);
    return NULL;
}

static void print_heap(const struct query_request *request, const json_t *answer, FILE *file)
{
    bool is_growth = string_member(request->arguments, "since");
    const json_t *classes = json_object_get(answer, "classes");
    size_t count = json_array_size(classes);
    fprintf(file, "%12s %14s  class\n", "count", "bytes");
    for (size_t i = 0; i < count && i < CLASSES_SHOWN; i++) {
        const json_t *class = json_array_get(classes, i);
        fprintf(file, is_growth ? "%+12lld %+14lld  " : "%12lld %14lld  ",
                json_integer_value(json_object_get(class, "count")),
                json_integer_value(json_object_get(class, "bytes")));
        print_member(file, class, "name");
        fputc('\n', file);
    }
    if (count > CLASSES_SHOWN)
        fprintf(file, "and %zu more, which --json lists\n", count - CLASSES_SHOWN);
}

static const struct query_parameter parameters[] = {
    ONE_POINT_PARAMETERS,
    WHERE_PARAMETER("since", "show the growth from there"),
    OUTPUT_PARAMETER("also write a snapshot that DevTools opens"),
    JSON_PARAMETER("print every class, as JSON"),
    ONE_THREAD_PARAMETERS,
    {0},
};

const struct query heap_query = {
    .name = "heap",
    .summary = "show what is on the heap at a point, or how it grew",
    .usage = "FILE [--at WHERE] [--since WHERE] [-o OUT.heapsnapshot] [OPTIONS]",
    .description = "Counts the objects that are alive, by class. Bytes are each object's own.",
    .example = "leak.reprise --since start --at end",
    .parameters = parameters,
    .answer = answer_heap,
    .print = print_heap,
};
