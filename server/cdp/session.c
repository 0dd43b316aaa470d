// Opens the timeline, and hands each request to its domain.
#include "server/cdp/session.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *prefix;
    const struct method *methods;
} domains[] = {
    {"Debugger.", debugger_methods},          {"Runtime.", runtime_methods},
    {"TimeTravel.", time_travel_methods},     {"Profiler.", profiler_methods},
    {"HeapProfiler.", heap_profiler_methods},
};

static void dispatch(struct session *session, const struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(domains); i++) {
        if (!starts_with(request->method, domains[i].prefix))
            continue;
        for (const struct method *method = domains[i].methods; method->name; method++) {
            if (strcmp(request->method + strlen(domains[i].prefix), method->name) == 0) {
                method->handle(session, request);
                return;
            }
        }
    }
    char *text = format_text("'%.200s' is not available in a replay", request->method);
    reply_error(session, request, CDP_NO_METHOD, text);
    free(text);
}

void session_handle(struct session *session, uint64_t client, const char *text)
{
    json_t *message = json_parse_loosely(text);
    double id = json_number_value(json_object_get(message, "id"));
    bool has_id =
        json_is_number(json_object_get(message, "id")) && id >= INT32_MIN && id <= INT32_MAX;
    struct request request = {client, text, has_id ? (json_int_t)id : 0,
                              string_member(message, "method"), json_object_get(message, "params")};
    if (session->trouble)
        reply_error(session, &request, CDP_FAILED, session->trouble);
    else if (has_id && request.method)
        dispatch(session, &request);
    else
        reply_error(session, &request, CDP_PARSE_ERROR,
                    "a request is a JSON object with an id and a method");
    json_decref(message);
}

static bool brief(void *context, struct replica *scout, enum purpose purpose, struct error *error)
{
    const struct session *session = context;
    if (purpose != FOR_LOGGING || !session->counters)
        return settings_brief(&session->settings, scout, purpose, error);
    ARRAY_EACH (request, session->counters)
        if (!inspector_tell(scout, *request, error))
            return false;
    return true;
}

void session_nudge(void *context)
{
    const struct session *session = context;
    listener_nudge(session->listener, session->target);
}

bool scene_open(struct session *session, struct scene *scene, struct error *error)
{
    if (runs_java(scene->process))
        return jvm_open(session, scene, error);
    struct cursor_client client = {brief, session_nudge, session, session->interrupt,
                                   session->options->memory};
    return (scene->cursor = cursor_open(session->recorded->reader, scene->process, scene->thread,
                                        client, error));
}

void scene_close(struct scene scene)
{
    if (scene.cursor)
        cursor_close(scene.cursor);
    if (scene.jvm)
        jvm_close(scene.jvm);
}

void session_point(const struct session *session, char point[POINT_SIZE])
{
    const struct scene *scene = &session->scene;
    if (scene->jvm)
        point_format(point_from_jvm(scene->process->id, scene->jvm->present), point);
    else
        point_format(cursor_point(scene->cursor, cursor_present(scene->cursor)), point);
}

static void leave_scene(struct session *session)
{
    forecast_stop(session);
    async_traces_free(session);
    journal_forget(&session->journal);
    replica_free(session->viewer);
    replica_free(session->librarian);
    session->viewer = session->librarian = NULL;
    scene_close(session->scene);
    free(session->async_trace);
    session->async_trace = NULL;
    scripts_close(&session->scripts);
    text_list_free(&session->contexts);
    session->contexts = (text_list){0};
    session->told_of_trouble = false;
}

// To a frontend it is as if a page had been left for another.
void scene_change(struct session *session, struct scene scene)
{
    leave_scene(session);
    session->scene = scene;
    session->scenes++;
    session->scripts = scripts_open(session->recorded, scene.process->id);
    settings_will_change(session, FOR_WALKING);
    settings_forget_scripts(&session->settings);
    ARRAY_EACH (client, &session->clients)
        if (client->has_runtime)
            send_text(session, client->id,
                      "{\"method\":\"Runtime.executionContextsCleared\",\"params\":{}}");
}

bool session_open(struct session *session, const char *at, struct error *error)
{
    struct plan plan;
    session->last_move.kind = TO_START;
    session->scripts = scripts_open(session->recorded, session->scene.process->id);
    if (point_of(at).process && point_of(at).process != session->scene.process->id)
        return fail(error, "the point %s is in process %d, and this is process %d", at,
                    point_of(at).process, session->scene.process->id);
    if (point_of(at).process && point_of(at).thread != session->scene.thread)
        return fail(error, "the point %s is in thread %d, and this is thread %d", at,
                    point_of(at).thread, session->scene.thread);
    return scene_open(session, &session->scene, error) && plan_go_to(session, at, &plan, error) &&
           arrive(session, plan.move, NULL, error) && library_catch_up(session, error);
}

void session_close(struct session *session)
{
    leave_scene(session);
    text_list_free(&session->asked);
    free(session->last_step);
    free(session->paused_event);
    free(session->trouble);
}

void session_admit(struct session *session, struct client client)
{
    struct error error;
    if (!is_open(session->scene) && !session->trouble && !session_open(session, "start", &error)) {
        session->trouble = copy_text(error.text);
        session->options->on_trouble(error.text);
    }
    ARRAY_PUSH(&session->clients, client);
}

void session_dismiss(struct session *session, uint64_t id)
{
    struct client *client = client_of(session, id);
    *client = session->clients.items[--session->clients.count];
    if (session->trouble)
        return;
    settings_will_change(session, FOR_WALKING);
    settings_remove_client(&session->settings, id);
    if (!session->clients.count) {
        session->backward = false;
        session->async_depth = 0;
        free(session->async_trace);
        session->async_trace = NULL;
    }
}

void session_take_news(struct session *session)
{
    struct error error;
    if (!session->trouble && !library_catch_up(session, &error))
        complain(session, error.text);
}

// Frontends set their logpoints one by one, and each change takes a search.
void session_rest(struct session *session)
{
    if (session->trouble || !session->clients.count)
        return;
    struct jvm_scene *jvm = session->scene.jvm;
    if (jvm && history_was_moved(jvm->history, &jvm->destination)) // by a JDWP client
        make_move(session, (struct cursor_move){TO_POSITION}, NULL);
    logpoints_catch_up(session);
    journal_show(session);
}
