// The scripts and contexts of the whole run, as far as the first pass has come, so that a
// breakpoint can be set in one that the present has yet to load.
#include "server/cdp/session.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SCRIPTS = 1 << 20, MAX_CONTEXTS = 10000 };

static void hear_script(void *context, struct message report, const void *data)
{
    struct session *session = context;
    if (report.type == REPORT_INSPECTOR && session->scripts.count < MAX_SCRIPTS &&
        (is_event(data, "Debugger.scriptParsed") || is_event(data, "Debugger.scriptFailedToParse")))
        ARRAY_PUSH(&session->scripts, copy_text(data));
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
    if (!is_event(data, "Runtime.executionContextCreated") ||
        session->contexts.count == MAX_CONTEXTS)
        return;
    ARRAY_EACH (known, &session->contexts)
        if (context_number(*known) == context_number(data))
            return;
    ARRAY_PUSH(&session->contexts, copy_text(data));
    ARRAY_EACH (client, &session->clients)
        if (client->has_runtime)
            send_text(session, client->id, data);
}

static bool is_script(const char *event, const char *script_id)
{
    static const char key[] = "\"params\":{\"scriptId\":\"";
    const char *id = strstr(event, key);
    size_t length = strlen(script_id);
    return id && strncmp(id + strlen(key), script_id, length) == 0 &&
           id[strlen(key) + length] == '"';
}

// Tells of where a breakpoint has come to stand in the scripts from number `first` on.
static void announce_locations(struct session *session, const struct setting *setting,
                               const char *answer, size_t first)
{
    json_t *parsed = json_loads(answer, 0, NULL), *location;
    size_t index;
    json_array_foreach(json_object_get(json_object_get(parsed, "result"), "locations"), index,
                       location)
    {
        const char *script = string_member(location, "scriptId");
        for (size_t i = first; script && i < session->scripts.count; i++)
            if (is_script(session->scripts.items[i], script))
                send_json(session, setting->client,
                          json_pack("{ss s{ss sO}}", "method", "Debugger.breakpointResolved",
                                    "params", "breakpointId", setting->key, "location", location));
    }
    json_decref(parsed);
}

static bool open_librarian(struct session *session, struct error *error)
{
    char *answer = NULL;
    replica_free(session->librarian);
    bool opened = (session->librarian = timeline_latest(session->timeline, error)) &&
                  inspect(session->librarian, "{\"id\":0,\"method\":\"Runtime.enable\"}", &answer,
                          (struct observer){hear_context, session}, error);
    free(answer);
    return opened;
}

static bool catch_up(struct session *session, size_t *announced, struct error *error)
{
    size_t first = *announced;
    bool opened = false;
    while (timeline_take_news(session->timeline, (struct observer){hear_script, session}) ||
           !session->librarian || replica_is_lost(session->librarian))
        if (!(opened = open_librarian(session, error)))
            return false;
    for (; *announced < session->scripts.count; ++*announced)
        ARRAY_EACH (client, &session->clients)
            if (client->debugging)
                send_text(session, client->id, session->scripts.items[*announced]);
    ARRAY_EACH (setting, &session->settings.list) {
        char *answer = NULL;
        if (opened &&
            !inspect(session->librarian, setting->request, &answer, (struct observer){0}, error))
            return false;
        if (answer && setting->kind == SETTING_BREAKPOINT)
            announce_locations(session, setting, answer, first);
        free(answer);
    }
    return true;
}

bool library_catch_up(struct session *session, struct error *error)
{
    size_t first = session->scripts.count;
    const char *trouble = timeline_trouble(session->timeline);
    if (trouble && !session->told_of_trouble && session->viewer) {
        char *text = format_text("%s\nthe run can be debugged up to a little before that", trouble);
        complain(session, text);
        free(text);
        session->told_of_trouble = true;
    }
    return DESPITE_LOSSES(catch_up(session, &first, error));
}

char *librarian_answer(struct session *session, const struct request *request)
{
    struct error error = {"V8 gave no answer"};
    char *answer = NULL;
    if (!DESPITE_LOSSES(
            library_catch_up(session, &error) &&
            inspect(session->librarian, request->text, &answer, (struct observer){0}, &error)) ||
        !answer) {
        reply_error(session, request, CDP_FAILED, error.text);
        return NULL;
    }
    send_text(session, request->client, answer);
    if (!is_error_reply(answer))
        return answer;
    free(answer);
    return NULL;
}

void ask_librarian(struct session *session, const struct request *request)
{
    free(librarian_answer(session, request));
}

char *script_hash(const struct session *session, const char *script_id)
{
    char *hash = NULL;
    ARRAY_EACH (script, &session->scripts) {
        json_t *event = !hash && is_script(*script, script_id) ? message_parse(*script) : NULL;
        const char *found = string_member(json_object_get(event, "params"), "hash");
        if (found)
            hash = copy_text(found);
        json_decref(event);
    }
    return hash;
}
