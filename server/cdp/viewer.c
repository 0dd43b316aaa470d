// The process that answers for the present. It dies at the next move, with whatever was done to it.
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REQUESTS_KEPT = 10000 };

// Any frame can be restarted here. V8 escapes the quotes in a text, so this is only ever a key.
static char *allow_restarts(const char *event)
{
    static const char refusal[] = "\"canBeRestarted\":false",
                      consent[] = "\"canBeRestarted\": true";
    char *copy = copy_text(event);
    for (char *at = copy; (at = strstr(at, refusal));)
        memcpy(at, consent, sizeof consent - 1);
    return copy;
}

static void hear_pause(void *context, struct message report, const void *data)
{
    struct outlook *outlook = context;
    if (report.type == RESPONSE_INSPECTOR && !outlook->paused_event &&
        inspector_is_event(data, "Debugger.paused"))
        outlook->paused_event = allow_restarts(data);
}

// It gets the breakpoints so that it can name those that it stands on. At a `debugger` statement or
// a throw, one whose condition is false would keep it from pausing.
bool viewer_prepare(const struct session *session, struct outlook *outlook, struct error *error)
{
    enum position_kind kind = outlook->stop.position.kind;
    if (!(outlook->viewer = replica_fork(outlook->stop.replica, error)) ||
        (kind != POSITION_DEBUGGER && kind != POSITION_THROW &&
         !settings_name_breakpoints(&session->settings, outlook->viewer, error)))
        return false;
    enum outcome outcome = replica_request(
        outlook->viewer, (struct message){.type = REQUEST_PAUSE, .describes_pause = true}, NULL,
        (struct observer){hear_pause, outlook}, error);
    return (outcome == OUTCOME_PARKED && outlook->paused_event) ||
           replica_fail_unexpected(outcome, error);
}

// V8 ends the id with it.
size_t frame_number(const json_t *params)
{
    const char *id = string_member(params, "callFrameId");
    return id && strrchr(id, '.') ? strtoul(strrchr(id, '.') + 1, NULL, 10) : 0;
}

// A deep stack makes a long event, and only its start is needed.
struct sight viewer_sight(const struct session *session)
{
    static const char key[] = "\"location\":";
    const char *start = strstr(session->paused_event, key);
    json_t *location = start ? json_loads(start + strlen(key), JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const char *script = string_member(location, "scriptId");
    struct sight sight = {"", scripts_code(&session->scripts, inspector_location(location).script),
                          inspector_spot(location)};
    snprintf(sight.script, sizeof sight.script, "%s", script ? script : "");
    json_decref(location);
    return sight;
}

// The viewer's clock shows the recorded time, which would put its entries above all others.
static char *with_console_time(struct session *session, const char *event)
{
    static const char key[] = ",\"timestamp\":";
    const char *at = strstr(event, key);
    return at ? format_text("%.*s%s%.4f%s", (int)(at - event), event, key, console_time(session),
                            at + 1 + strcspn(at + 1, ",}"))
              : copy_text(event);
}

struct asking {
    struct session *session;
    uint64_t client;
};

// Scripts that an evaluation makes are not announced: their ids belong to scripts later in the run.
static void pass_on_event(void *context, struct message report, const void *data)
{
    (void)report;
    const struct asking *asking = context;
    struct session *session = asking->session;
    if (starts_with(data, "{\"method\":\"HeapProfiler."))
        send_text(session, asking->client, data);
    if (!inspector_is_event(data, "Runtime.consoleAPICalled") &&
        !inspector_is_event(data, "Runtime.inspectRequested"))
        return;
    char *event = with_console_time(session, data);
    ARRAY_EACH (client, &session->clients)
        if (client->has_runtime)
            send_text(session, client->id, event);
    free(event);
}

static void revive(struct session *session)
{
    if (session->viewer && replica_is_lost(session->viewer) && !replace_viewer(session))
        move_nowhere(session);
}

static void note_request(struct session *session, const char *text)
{
    if (session->asked.count < MOST_REQUESTS_KEPT)
        ARRAY_PUSH(&session->asked, copy_text(text));
}

void viewer_open_console(struct session *session)
{
    static const char enable[] = "{\"id\":0,\"method\":\"Runtime.enable\"}";
    struct error ignored; // the evaluation that follows meets it again
    if (session->scene.jvm)
        return;
    revive(session);
    if (session->viewer && !session->viewer_has_console &&
        inspector_tell(session->viewer, enable, &ignored))
        note_request(session, enable);
    session->viewer_has_console = true;
}

static bool ask_once(struct session *session, const struct request *request, char **answer,
                     struct error *error)
{
    double timeout = json_number_value(json_object_get(request->params, "timeout"));
    revive(session);
    if (!session->viewer)
        return false;
    replica_limit_time(session->viewer,
                       timeout > 0 && timeout < INT32_MAX ? (int64_t)timeout + 1 : 0);
    interrupt_allow();
    bool alive = inspector_ask(
        session->viewer, request->text, answer,
        (struct observer){pass_on_event, &(struct asking){session, request->client}}, error);
    interrupt_forbid();
    return alive;
}

static void ask_jvm_viewer(struct session *session, const struct request *request)
{
    bool had_viewer = session->viewer;
    ask_librarian(session, request);
    if (had_viewer && !session->viewer)
        move_nowhere(session);
}

void ask_viewer(struct session *session, const struct request *request)
{
    struct error error = {"the replay is not paused anywhere"};
    char *answer = NULL;
    if (session->scene.jvm) {
        ask_jvm_viewer(session, request);
        return;
    }
    if (ask_witness(session, request))
        return;
    bool alive = RETRY_IF_KILLED(&error, ask_once(session, request, &answer, &error));
    if (alive)
        note_request(session, request->text);
    else if (session->viewer)
        fail(&error,
             "that was cut short, or ended its copy of the process; the recording is unharmed");
    if (answer)
        send_text(session, request->client, answer);
    else
        reply_error(session, request, CDP_FAILED,
                    alive ? "that would have to wait, and time stands still in a replay"
                          : error.text);
    free(answer);
    if (!alive)
        move_nowhere(session);
}
