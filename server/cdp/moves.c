// A move, as clients see it: the program resumes, and then pauses exactly once.
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"

#include <stdlib.h>

void announce_pause(struct session *session, const struct client *client)
{
    if (client->debugging && client->released && session->paused_event)
        send_text(session, client->id, session->paused_event);
}

static void begin_move(struct session *session)
{
    tell_debuggers(session, "{\"method\":\"Debugger.resumed\",\"params\":{}}");
    interrupt_allow();
}

static void complain(struct session *session, const struct error *error)
{
    char *text = format_text("reprise: %s", error->text);
    session->options->on_trouble(error->text);
    tell_consoles(session, "error", text);
    free(text);
}

static void end_move(struct session *session, bool moved, struct error *error)
{
    if (interrupt_forbid() && !moved)
        moved = timeline_go_to_progress(session->timeline, error);
    settings_forget_removals(&session->settings);
    if (!moved)
        complain(session, error);
    if (viewer_open(session, error)) {
        tell_debuggers(session, session->paused_event);
        return;
    }
    complain(session, error);
    replica_free(session->viewer);
    session->viewer = NULL;
}

static bool launch_step(void *context, struct replica *scout, enum purpose purpose,
                        struct error *error)
{
    (void)purpose;
    const struct session *session = context;
    char *answer;
    if (!settings_repeat_removals(&session->settings, scout, error) ||
        !inspect(scout, session->launch->text, &answer, (struct observer){0}, error))
        return false;
    bool launched =
        !is_error_reply(answer) ||
        fail(error, "V8 refused %s: %s", session->launch->method, answer ? answer : "no answer");
    free(answer);
    return launched;
}

void move_forward(struct session *session, const struct request *step, enum back_move twin)
{
    struct error error;
    begin_move(session);
    session->launch = step;
    end_move(session, timeline_forward(session->timeline, step ? launch_step : NULL, twin, &error),
             &error);
    session->launch = NULL;
}

void move_back(struct session *session, enum back_move move)
{
    struct error error;
    begin_move(session);
    end_move(session, timeline_back(session->timeline, move, &error), &error);
}

void move_to(struct session *session, struct position position)
{
    struct error error;
    begin_move(session);
    end_move(session, timeline_go_to(session->timeline, position, &error), &error);
}

void move_nowhere(struct session *session)
{
    struct error error;
    begin_move(session);
    end_move(session, true, &error);
}
