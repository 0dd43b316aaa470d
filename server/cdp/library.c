// The scripts and contexts of the whole run, so that a breakpoint can be set in one that the
// present has yet to load.
#include "server/cdp/session.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SCRIPTS = 1 << 20 };

void library_hear(void *context, struct message report, const void *data)
{
    struct session *session = context;
    if (report.type != REPORT_INSPECTOR ||
        session->scripts.count + session->contexts.count >= MAX_SCRIPTS)
        return;
    if (is_event(data, "Debugger.scriptParsed") || is_event(data, "Debugger.scriptFailedToParse"))
        ARRAY_PUSH(&session->scripts, copy_text(data));
    else if (is_event(data, "Runtime.executionContextCreated"))
        ARRAY_PUSH(&session->contexts, copy_text(data));
}

static void hear_contexts(void *session, struct message report, const void *data)
{
    if (is_event(data, "Runtime.executionContextCreated"))
        library_hear(session, report, data);
}

bool library_open(struct session *session, struct error *error)
{
    char *answer = NULL;
    bool opened = (session->librarian = timeline_viewer(session->timeline, error)) &&
                  inspect(session->librarian, "{\"id\":0,\"method\":\"Runtime.enable\"}", &answer,
                          (struct observer){hear_contexts, session}, error);
    free(answer);
    return opened;
}

char *librarian_answer(struct session *session, const struct request *request)
{
    struct error error = {"V8 gave no answer"};
    char *answer;
    if (!inspect(session->librarian, request->text, &answer, (struct observer){0}, &error) ||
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
    char *start = format_text("\"params\":{\"scriptId\":\"%s\"", script_id), *hash = NULL;
    ARRAY_EACH (script, &session->scripts) {
        json_t *event = !hash && strstr(*script, start) ? message_parse(*script) : NULL;
        const char *found = string_member(json_object_get(event, "params"), "hash");
        if (found)
            hash = copy_text(found);
        json_decref(event);
    }
    free(start);
    return hash;
}
