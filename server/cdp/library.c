// The scripts and contexts of the whole run, as far as the first pass has come, so that a
// breakpoint can be set in one that the present has yet to load.
#include "base/json_text.h"
#include "server/cdp/session.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CONTEXTS = 10000 };

static void hear_news(void *context, struct message report, const void *data)
{
    struct session *session = context;
    if (report.type == RESPONSE_SAID)
        journal_hear(&session->journal, report, data);
    node_scripts_hear(&session->scripts, report, data);
}

static long context_number(const char *event)
{
    static const char key[] = "\"id\":";
    const char *id = strstr(event, key);
    return id ? strtol(id + strlen(key), NULL, 10) : 0;
}

static void hear_context(void *context, struct message report, const void *data)
{
    (void)report;
    struct session *session = context;
    if (!inspector_is_event(data, "Runtime.executionContextCreated") ||
        session->contexts.count == MAX_CONTEXTS)
        return;
    ARRAY_EACH (known, &session->contexts)
        if (context_number(*known) == context_number(data))
            return;
    json_t *event = json_parse_loosely(data);
    if (!event)
        return;
    node_hide_context_kind(json_object_get(json_object_get(event, "params"), "context"), "auxData");
    char *text = json_finish(event);
    ARRAY_PUSH(&session->contexts, text);
    ARRAY_EACH (client, &session->clients)
        if (client->has_runtime)
            send_text(session, client->id, text);
}

void announce_scripts(struct session *session, const struct client *client, size_t first)
{
    for (size_t i = first; client->debugging && !client->adapter && i < session->scripts.list.count;
         i++) {
        const struct script *script = session->scripts.list.items[i];
        char *event =
            format_text("{\"method\":\"Debugger.%s\",\"params\":{\"sourceMapURL\":\"%s\",%s}",
                        script->has_failed ? "scriptFailedToParse" : "scriptParsed",
                        script->code->map_url ?: "", script->description + 1);
        send_text(session, client->id, event);
        free(event);
    }
}

// It keeps no breakpoint, so that each client can set its own in the same place.
void librarian_forget(struct session *session, const char *breakpoint)
{
    if (session->scene.jvm)
        return;
    char *request = inspector_request_text("Debugger.removeBreakpoint",
                                           json_pack("{ss}", "breakpointId", breakpoint));
    struct error ignored; // the next question to the librarian meets it again
    inspector_tell(session->librarian, request, &ignored);
    free(request);
}

// Tells of where a breakpoint has come to stand in the scripts from number `first` on.
static bool announce_locations(struct session *session, const struct setting *breakpoint,
                               size_t first, struct error *error)
{
    char *answer;
    if (!inspector_ask(session->librarian, breakpoint->request, &answer, (struct observer){0},
                       error))
        return false;
    librarian_forget(session, breakpoint->key);
    json_t *parsed = answer ? json_parse_loosely(answer) : NULL, *location;
    size_t index;
    json_array_foreach (json_object_get(json_object_get(parsed, "result"), "locations"), index,
                        location) {
        const struct script *script =
            scripts_find(&session->scripts, inspector_location(location).script);
        if (script && script->index >= first)
            send_json(session, breakpoint->client,
                      json_pack("{ss s{ss sO}}", "method", "Debugger.breakpointResolved", "params",
                                "breakpointId", breakpoint->key, "location", location));
    }
    json_decref(parsed);
    free(answer);
    return true;
}

static bool open_librarian(struct session *session, struct error *error)
{
    char *answer = NULL;
    replica_free(session->librarian);
    bool opened = (session->librarian = cursor_latest(session->scene.cursor, error)) &&
                  inspector_ask(session->librarian, "{\"id\":0,\"method\":\"Runtime.enable\"}",
                                &answer, (struct observer){hear_context, session}, error);
    free(answer);
    return opened;
}

static bool brings_scripts(struct session *session)
{
    size_t known = session->scripts.list.count;
    cursor_take_news(session->scene.cursor, (struct observer){hear_news, session});
    return session->scripts.list.count > known;
}

static bool catch_up(struct session *session, size_t *announced, struct error *error)
{
    size_t first = *announced;
    while (brings_scripts(session) || !session->librarian || replica_is_lost(session->librarian))
        if (!open_librarian(session, error))
            return false;
    if (first == (*announced = session->scripts.list.count))
        return true;
    ARRAY_EACH (client, &session->clients)
        announce_scripts(session, client, first);
    ARRAY_EACH (setting, &session->settings.list)
        if (setting->kind == SETTING_BREAKPOINT && !client_of(session, setting->client)->adapter &&
            !announce_locations(session, setting, first, error))
            return false;
    return true;
}

bool library_catch_up(struct session *session, struct error *error)
{
    size_t first = session->scripts.list.count;
    const struct jvm_scene *jvm = session->scene.jvm;
    const char *trouble =
        jvm ? history_trouble(jvm->history) : cursor_trouble(session->scene.cursor);
    if (trouble && !session->told_of_trouble && session->viewer) {
        char *text = format_text("%s\nthe run can be debugged up to a little before that", trouble);
        complain(session, text);
        free(text);
        session->told_of_trouble = true;
    }
    if (jvm)
        jvm_catch_up(session);
    return jvm || RETRY_IF_KILLED(error, catch_up(session, &first, error));
}

char *librarian_answer(struct session *session, const struct request *request)
{
    struct error error = {"V8 gave no answer"};
    char *answer = NULL;
    if (session->scene.jvm)
        answer = jvm_answer(session, request, &error);
    else
        RETRY_IF_KILLED(&error, library_catch_up(session, &error) &&
                                    inspector_ask(session->librarian, request->text, &answer,
                                                  (struct observer){0}, &error));
    if (!answer) {
        reply_error(session, request, CDP_FAILED, error.text);
        return NULL;
    }
    if (!inspector_is_refusal(answer))
        return answer;
    send_text(session, request->client, answer);
    free(answer);
    return NULL;
}

void ask_librarian(struct session *session, const struct request *request)
{
    char *answer = librarian_answer(session, request);
    if (answer)
        send_text(session, request->client, answer);
    free(answer);
}

void give_script_source(struct session *session, const struct request *request)
{
    char *answer = librarian_answer(session, request);
    const struct code *code =
        scripts_code(&session->scripts, inspector_location(request->params).script);
    json_t *parsed =
        answer && code && strstr(answer, "sourceURL=") ? json_parse_loosely(answer) : NULL;
    const json_t *text = json_object_get(json_object_get(parsed, "result"), "scriptSource");
    json_t *original =
        json_is_string(text) ? node_unstrip_types(&session->scripts, code, text) : NULL;
    if (original)
        reply(session, request, json_pack("{so}", "scriptSource", original));
    else if (answer)
        send_text(session, request->client, answer);
    json_decref(parsed);
    free(answer);
}
