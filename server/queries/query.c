#include "server/queries/query.h"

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
    recorded_sources_close(&scope->recorded);
    scope->recorded = (struct recorded_sources){0};
}

json_t *query_answer(const struct query *query, struct query_request *request, struct error *error)
{
    if (!check_arguments(query, request->arguments, error))
        return NULL;
    json_t *answer = query->answer(request, error);
    query_scope_progress(&request->scope, NULL);
    debugger_free(request->debugger);
    request->debugger = NULL;
    test_filter_close(&request->tests);
    close_sources(&request->scope);
    close_sources(&request->other);
    return answer;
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
    if (!recorded_sources_open(&scope->recorded, scope->reader, error))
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
    return selection_resolve(&request->scope, selection, fallback, selected, error) &&
           query_select_thread(&request->scope, selected->process->id, selected->thread, error);
}

struct target *query_go_to(struct query_request *request, const char *at, struct error *error)
{
    const struct query_scope *scope = &request->scope;
    if (!request->debugger)
        request->debugger =
            query_debugger_open(scope, query_scope_process(scope), scope->thread, error);
    if (!request->debugger || (at && !query_debugger_go_to(scope, request->debugger, at, error)))
        return NULL;
    return debugger_target(request->debugger);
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
