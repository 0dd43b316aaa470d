#include "replayer/node/queries/thread.h"

#include "replayer/node/runtime.h"

struct js_thread js_thread_of(const struct query_scope *scope, int process, int number)
{
    return (struct js_thread){.scope = scope,
                              .process = &reader_run(scope->reader)->processes.items[process - 1],
                              .number = number,
                              .scripts = scripts_open(&scope->recorded, process)};
}

js_thread_list js_threads_in(const struct query_scope *scope)
{
    js_thread_list threads = {0};
    ARRAY_EACH (process, &reader_run(scope->reader)->processes) {
        if (!query_scope_has(scope, process, &node_runtime) || !process->events)
            continue;
        for (size_t i = 0; i <= process->workers.count; i++) {
            int number = i ? process->workers.items[i - 1].thread : 0;
            if (scope->thread == EVERY_THREAD || scope->thread == number)
                ARRAY_PUSH(&threads, js_thread_of(scope, process->id, number));
        }
    }
    return threads;
}

void js_thread_close(struct js_thread *thread)
{
    if (thread->cursor)
        cursor_close(thread->cursor);
    timeline_close(thread->timeline);
    thread->cursor = NULL;
    thread->timeline = NULL;
    scripts_close(&thread->scripts);
}

bool js_thread_open(struct js_thread *thread, cursor_setup *brief, void *context,
                    struct error *error)
{
    struct timeline_options options = {
        .purpose = TO_REPLAY, .has_first_pass = true, .memory = thread->scope->memory};
    thread->timeline =
        timeline_open(thread->scope->reader, thread->process, thread->number, options, error);
    if (!thread->timeline)
        return false;
    thread->cursor =
        cursor_open_on(thread->timeline,
                       (struct cursor_client){.brief = brief, .context = context, .interrupt = -1});
    return true;
}

void js_thread_take_response(struct js_thread *thread, struct message response, const void *data)
{
    if (response.type == RESPONSE_THREAD_END)
        thread->last_event = response.event;
    node_scripts_hear(&thread->scripts, response, data);
}

static void take_event(void *thread, struct message response, const void *data)
{
    js_thread_take_response(thread, response, data);
}

void js_thread_catch_up(struct js_thread *thread)
{
    cursor_take_news(thread->cursor, (struct observer){.handle = take_event, .context = thread});
}

void js_thread_note_early_end(const struct js_thread *thread)
{
    const struct error *cause = timeline_first_pass(thread->timeline).error;
    if (cause)
        query_scope_note(thread->scope, "%s\nthe end is taken to be a little before that",
                         cause->text);
}

bool js_thread_go_to(struct js_thread *thread, const char *at, struct cursor_stop *stop,
                     struct error *error)
{
    struct cursor_move move = {.kind = text_is(at, "start") ? TO_START
                                       : text_is(at, "end") ? TO_END
                                                            : TO_POSITION};
    *stop = (struct cursor_stop){0};
    if (move.kind == TO_POSITION &&
        !cursor_find_point(thread->cursor, point_of(at), &move.position, error))
        return false;
    if (!cursor_plan(thread->cursor, &move, stop, error))
        return false;
    if (move.kind == TO_END)
        js_thread_note_early_end(thread);
    js_thread_catch_up(thread);
    return true;
}

struct source_spot js_thread_original(const struct js_thread *thread, int script, int line,
                                      int column)
{
    return code_original(scripts_code(&thread->scripts, script),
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

const json_t *conversation_ask(void *context, const char *method, json_t *params)
{
    struct conversation *conversation = context;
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
