#include "server/queries/query.h"

#include "base/threads.h"
#include "server/debugger/cancel.h"
#include "server/queries/cache.h"
#include "server/queries/query_list.h"

#include <stdlib.h>

#define DECLARE(query_name) extern const struct query query_name;
#define ADDRESS_OF(query_name) &(query_name),

EACH_QUERY(DECLARE)

const struct query *const all_queries[] = {EACH_QUERY(ADDRESS_OF) NULL};

const struct query *query_find(const char *name)
{
    for (const struct query *const *query = all_queries; *query; query++)
        if (!strcmp((*query)->name, name))
            return *query;
    return NULL;
}

bool query_check_text(const struct query_parameter *parameter, const char *text,
                      struct error *error)
{
    char *option = format_text("--%s", parameter->name);
    bool is_valid = !parameter->check || parameter->check(option, text, error);
    free(option);
    return is_valid;
}

static bool check_arguments(const struct query *query, const json_t *arguments, struct error *error)
{
    for (const struct query_parameter *each = query->parameters; each->name; each++) {
        const char *text = string_member(arguments, each->name);
        if (!text && each->is_required)
            return fail_as(error, ERROR_INVALID, "%s takes %s", query->name, query->takes);
        if (text && !query_check_text(each, text, error))
            return false;
    }
    return true;
}

static void close_sources(struct query_scope *scope)
{
    if (!scope->cache)
        recorded_sources_close(&scope->recorded);
    scope->recorded = (struct recorded_sources){0};
}

static void close_request(struct query_request *request, bool was_cancelled)
{
    struct query_cache *cache = request->scope.cache;
    query_scope_progress(&request->scope, NULL);
    if (cache && request->query->only_inspects && *request->debugger_at && !was_cancelled)
        query_cache_keep_debugger(cache, request->debugger, request->debugger_at);
    else
        debugger_free(request->debugger);
    request->debugger = NULL;
    *request->debugger_at = 0;
    test_filter_close(&request->tests);
    close_sources(&request->scope);
    close_sources(&request->other);
    if (cache)
        timeline_pool_rest(cache->timelines, was_cancelled);
    if (request->other.cache)
        timeline_pool_rest(request->other.cache->timelines, was_cancelled);
}

json_t *query_answer(const struct query *query, struct query_request *request, struct error *error)
{
    if (!check_arguments(query, request->arguments, error))
        return NULL;
    request->query = query;
    thread_set_interrupt(request->cancel ? cancel_descriptor(request->cancel) : -1);
    json_t *answer = query->answer(request, error);
    bool was_cancelled = thread_is_interrupted();
    thread_set_interrupt(-1);
    close_request(request, was_cancelled);
    if (!was_cancelled)
        return answer;

    // A query may have passed over a replay that failed, so its answer cannot be trusted.
    json_decref(answer);
    request->keeps_output = false;
    fail_as(error, ERROR_INTERRUPTED, "%s was cancelled", query->name);
    return NULL;
}

void query_print(const struct query *query, const struct query_request *request,
                 const json_t *answer, FILE *file)
{
    if (!flag_member(request->arguments, "json")) {
        query->print(request, answer, file);
    } else if (query->is_streamed) {
        print_json_lines(file, answer);
    } else {
        json_dumpf(answer, file, JSON_INDENT(2));
        fputc('\n', file);
    }
}

struct selection query_selection(const struct query_request *request)
{
    return (struct selection){.process = int_member(request->arguments, "process"),
                              .worker = int_member(request->arguments, "worker"),
                              .at = string_member(request->arguments, "at"),
                              .test = string_member(request->arguments, "test")};
}

bool query_select_thread(struct query_scope *scope, int process, int thread, struct error *error)
{
    scope->process = process;
    scope->thread = thread;
    scope->debugger = &query_debugger_calls;
    if (scope->cache)
        scope->recorded = scope->cache->recorded;
    else if (!recorded_sources_open(&scope->recorded, scope->reader, error))
        return false;
    query_scope_progress(scope, "replaying");
    return true;
}

bool query_select_threads(struct query_scope *scope, struct selection selection,
                          struct error *error)
{
    int id = selection.worker && !selection.process ? 1 : selection.process;
    if (id && !selection_find_process(scope->reader, id, error))
        return false;
    selection_note_incomplete(scope, id);
    scope->process = id;
    int thread = EVERY_THREAD;
    if (selection.worker &&
        !selection_find_worker(query_scope_process(scope), selection.worker, &thread, error))
        return false;
    return query_select_thread(scope, id, thread, error);
}

bool query_select_test_threads(struct query_request *request, struct error *error)
{
    struct selection selection = query_selection(request);
    return test_filter_open(&request->tests, &request->scope, selection.test, TESTS_IF_RECORDED,
                            error) &&
           (selection.process || test_filter_process(&request->tests, &selection.process, error)) &&
           query_select_threads(&request->scope, selection, error);
}

bool query_select_point(struct query_request *request, struct selection selection,
                        const char *fallback, struct selected_point *selected, struct error *error)
{
    selection.needs_one_failure = true;
    return selection_resolve(&request->scope, selection, fallback, selected, error) &&
           query_select_thread(&request->scope, selected->process->id, selected->thread, error);
}

struct target *query_go_to(struct query_request *request, const char *at, struct error *error)
{
    const struct query_scope *scope = &request->scope;
    const struct process *process = query_scope_process(scope);
    bool is_there = false;
    if (!request->debugger && at && scope->cache && request->query->only_inspects) {
        request->debugger = query_cache_take_debugger(scope->cache, process, scope->thread, at);
        is_there = request->debugger;
    }
    if (!request->debugger)
        request->debugger = query_debugger_open(scope, process, scope->thread, error);
    if (!request->debugger)
        return NULL;
    if (!at)
        return debugger_target(request->debugger);
    bool has_arrived = is_there ? query_debugger_renew(scope, request->debugger, at, error)
                                : query_debugger_go_to(scope, request->debugger, at, error);
    snprintf(request->debugger_at, POINT_SIZE, "%s", has_arrived ? at : "");
    return has_arrived ? debugger_target(request->debugger) : NULL;
}

const struct runtime_ops *query_runtime(const struct query_scope *scope)
{
    return runtime_of(query_scope_process(scope));
}

void query_emit(const struct query_request *request, json_t *item)
{
    request->on_item(request->context, item);
    json_decref(item);
}
