#include "replayer/node/queries/thread.h"

#include "replayer/node/runtime.h"

js_thread_list js_threads_in(const struct query_scope *scope)
{
    js_thread_list threads = {0};
    ARRAY_EACH (process, &reader_run(scope->reader)->processes) {
        if (!query_scope_has(scope, process, &node_runtime) || !process->events)
            continue;
        for (size_t i = 0; i <= process->workers.count; i++) {
            int number = i ? process->workers.items[i - 1].thread : 0;
            if (scope->thread == EVERY_THREAD || scope->thread == number)
                ARRAY_PUSH(&threads, (struct js_thread){
                                         .scope = scope, .process = process, .number = number});
        }
    }
    return threads;
}

struct target *js_thread_open(const struct js_thread *thread, struct error *error)
{
    return thread->scope->debugger->open(thread->scope, thread->process, thread->number, error);
}

struct replica *js_copy_present(struct target *target, struct error *error)
{
    return replica_fork(cursor_present(node_target(target)->cursor)->replica, error);
}

struct source_spot js_original(const struct scripts *scripts, int script, int line, int column)
{
    return code_original(scripts_code(scripts, script),
                         (struct spot){.line = line, .column = column});
}

// The numbers may come from a source map, so adding to them must not overflow.
static int counted_from_one(int number)
{
    return number < INT32_MAX ? number + 1 : number;
}

json_t *js_frame_json(const char *function, struct source_spot location)
{
    json_t *frame = answer_frame(function, location.source.code ? source_url(location.source) : "",
                                 counted_from_one(location.spot.line));
    json_object_set_new(frame, "column", json_integer(counted_from_one(location.spot.column)));
    return frame;
}

bool js_url_is_users(const char *url)
{
    return url && *url && !starts_with(url, "node:") && !strstr(url, "/node_modules/");
}

const char *js_next_text(struct message response, const void *data, size_t *offset)
{
    if (*offset >= response.size)
        return NULL;
    const char *text = (const char *)data + *offset;
    *offset += strlen(text) + 1;
    return text;
}

const json_t *conversation_ask(struct conversation *conversation, const char *method,
                               json_t *params)
{
    char *request = inspector_request_text(method, params), *answer = NULL;
    if (!conversation->has_failed)
        conversation->has_failed =
            !conversation->replica || !inspector_ask(conversation->replica, request, &answer,
                                                     conversation->events, conversation->error);
    json_decref(conversation->answer);
    conversation->answer = answer ? json_parse_loosely(answer) : NULL;
    free(answer);
    free(request);
    return json_object_get(conversation->answer, "result");
}

bool conversation_end(struct conversation *conversation)
{
    json_decref(conversation->answer);
    replica_free(conversation->replica);
    return !conversation->has_failed;
}
