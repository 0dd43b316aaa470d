// A move, as clients see it: the program resumes, and then pauses exactly once.
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"

#include <stdlib.h>
#include <string.h>

void announce_pause(struct session *session, const struct client *client)
{
    const char *event = session->paused_event;
    if (!client->debugging || !client->released || !event)
        return;
    char *text = session->async_trace
                     ? format_text("%.*s,\"asyncStackTrace\":%s}}", (int)strlen(event) - 2, event,
                                   session->async_trace)
                     : copy_text(event);
    send_text(session, client->id, text);
    free(text);
}

void complain(struct session *session, const char *text)
{
    char *line = format_text("reprise: %s", text);
    session->options->on_trouble(text);
    tell_consoles(session, "error", line);
    free(line);
}

void settings_will_change(struct session *session, enum purpose purpose)
{
    forecast_stop(session);
    timeline_settings_changed(session->timeline, purpose);
}

// The outlook is left with what the session had.
static void adopt(struct session *session, struct outlook *outlook)
{
    struct outlook old = {.step = outlook->step,
                          .viewer = session->viewer,
                          .paused_event = session->paused_event,
                          .async_trace = session->async_trace};
    timeline_arrive(session->timeline, outlook->stop);
    session->viewer = outlook->viewer;
    session->paused_event = outlook->paused_event;
    session->async_trace = outlook->async_trace;
    session->viewer_has_console = false;
    text_list_free(&session->asked);
    *outlook = old;
}

bool arrive(struct session *session, struct move move, const char *step, struct error *error)
{
    struct outlook outlook = {move, step ? copy_text(step) : NULL};
    forecast_take(session, &outlook);
    if (outlook.ready &&
        (replica_is_lost(outlook.viewer) || replica_is_lost(outlook.stop.replica))) {
        outlook_free(&outlook);
        outlook = (struct outlook){move, step ? copy_text(step) : NULL};
    }
    bool arrived = outlook.ready || DESPITE_LOSSES(outlook_prepare(session, &outlook, error));
    if (arrived)
        adopt(session, &outlook);
    outlook_free(&outlook);
    return arrived;
}

static struct move to_present(const struct session *session)
{
    return (struct move){TO_POSITION, .position = timeline_present(session->timeline)->position};
}

static void end_move(struct session *session, bool moved)
{
    struct error error;
    if (!moved && !(moved = arrive(session, to_present(session), NULL, &error))) {
        replica_free(session->viewer);
        session->viewer = NULL;
    }
    if (!moved || !library_catch_up(session, &error))
        complain(session, error.text);
    ARRAY_EACH (client, &session->clients)
        announce_pause(session, client);
}

static void begin_move(struct session *session)
{
    tell_debuggers(session, "{\"method\":\"Debugger.resumed\",\"params\":{}}");
}

void make_move(struct session *session, struct move move, const char *step)
{
    struct error error;
    begin_move(session);
    interrupt_allow();
    bool moved = arrive(session, move, step, &error);
    if (interrupt_forbid() && !moved)
        moved = arrive(session, (struct move){TO_PROGRESS}, NULL, &error);
    settings_forget_removals(&session->settings);
    free(session->last_step);
    session->last_step = step ? copy_text(step) : NULL;
    session->last_move = (struct move){move.kind, .twin = move.twin};
    if (!moved)
        complain(session, error.text);
    end_move(session, moved);
}

void move_nowhere(struct session *session)
{
    begin_move(session);
    end_move(session, false);
}

// The rest of the event names breakpoints, which may have changed since.
static bool has_same_frames(const char *event, const char *other)
{
    const char *end = strstr(event, "],\"reason\":");
    return end && strncmp(event, other, (size_t)(end - event)) == 0;
}

bool replace_viewer(struct session *session)
{
    struct error ignored; // the next move meets it again
    char *before = copy_text(session->paused_event);
    text_list asked = session->asked;
    session->asked = (text_list){0};
    bool same = arrive(session, to_present(session), NULL, &ignored) &&
                has_same_frames(before, session->paused_event);
    for (size_t i = 0; same && i < asked.count; i++)
        same = instruct(session->viewer, asked.items[i], &ignored);
    if (same)
        session->asked = asked;
    else
        text_list_free(&asked);
    free(before);
    return same;
}

bool plan_last_change(struct session *session, const char *expression, const json_t *params,
                      struct move *move, struct error *error)
{
    *move = (struct move){BACK_TO_CHANGE, .frame = frame_number(params), .expression = expression};
    if (!expression || !*expression)
        return fail(error, "lastChange needs an expression, as a string");
    forecast_stop(session);
    interrupt_allow();
    struct watchpoint watchpoint = {timeline_present(session->timeline)->position, move->frame, expression};
    bool fine = DESPITE_LOSSES(timeline_can_follow(session->timeline, &watchpoint, error));
    interrupt_forbid();
    return fine;
}

bool plan_go_to(struct session *session, const char *point, struct move *move, struct error *error)
{
    *move = (struct move){TO_POSITION};
    if (!point)
        return fail(error, "goTo needs a point, as a string");
    forecast_stop(session);
    interrupt_allow();
    bool fine =
        DESPITE_LOSSES(timeline_find_point(session->timeline, point, &move->position, error));
    interrupt_forbid();
    return fine;
}
