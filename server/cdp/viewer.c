// The process that answers for the present. It dies at the next move, with whatever was done to it.
#include "replayer/timeline/checkpoints.h"
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"

#include <stdlib.h>

static void hear_pause(void *context, struct message report, const void *data)
{
    struct session *session = context;
    if (report.type == REPORT_INSPECTOR && !session->paused_event &&
        is_event(data, "Debugger.paused"))
        session->paused_event = copy_text(data);
}

// It gets the breakpoints so that it can name those that it stands on. At a `debugger` statement or
// a throw, one whose condition is false would keep it from pausing.
bool viewer_open(struct session *session, struct error *error)
{
    replica_free(session->viewer);
    free(session->paused_event);
    session->paused_event = NULL;
    session->viewer_has_console = false;

    enum position_kind kind = timeline_position_kind(session->timeline);
    unsigned settings =
        kind == POSITION_DEBUGGER || kind == POSITION_THROW ? 0 : SETTING_BREAKPOINT;
    if (!(session->viewer = timeline_viewer(session->timeline, error)) ||
        !settings_apply(&session->settings, session->viewer, settings, false, error))
        return false;
    enum outcome outcome = replica_order(session->viewer, (struct message){ORDER_PAUSE, .a = true},
                                         NULL, (struct observer){hear_pause, session}, error);
    return (outcome == OUTCOME_PARKED && session->paused_event) || fail_unexpected(outcome, error);
}

// Scripts that an evaluation makes are not announced: their ids belong to scripts later in the run.
static void pass_on_console(void *context, struct message report, const void *data)
{
    (void)report;
    struct session *session = context;
    if (is_event(data, "Runtime.consoleAPICalled") || is_event(data, "Runtime.inspectRequested"))
        ARRAY_EACH (client, &session->clients)
            if (client->has_runtime)
                send_text(session, client->id, data);
}

void viewer_open_console(struct session *session)
{
    struct error ignored; // the evaluation that follows meets it again
    if (session->viewer && !session->viewer_has_console)
        instruct(session->viewer, "{\"id\":0,\"method\":\"Runtime.enable\"}", &ignored);
    session->viewer_has_console = true;
}

void ask_viewer(struct session *session, const struct request *request)
{
    struct error error = {"the replay is not paused anywhere"};
    char *answer = NULL;
    double timeout = json_number_value(json_object_get(request->params, "timeout"));
    if (session->viewer)
        replica_limit_time(session->viewer,
                           timeout > 0 && timeout < INT32_MAX ? (int64_t)timeout + 1 : 0);
    interrupt_allow();
    bool alive = session->viewer && inspect(session->viewer, request->text, &answer,
                                            (struct observer){pass_on_console, session}, &error);
    interrupt_forbid();
    if (alive)
        replica_limit_time(session->viewer, 0);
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
