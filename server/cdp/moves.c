// A move, as clients see it: the program resumes, and then pauses exactly once.
#include "server/cdp/session.h"
#include "server/jvm/jvm.h"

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

// The outlook is left with what the session had.
static void adopt(struct session *session, struct outlook *outlook)
{
    struct outlook old = {.step = outlook->step,
                          .viewer = session->viewer,
                          .paused_event = session->paused_event,
                          .async_trace = session->async_trace};
    cursor_arrive(session->scene.cursor, outlook->stop);
    session->viewer = outlook->viewer;
    session->paused_event = outlook->paused_event;
    session->async_trace = outlook->async_trace;
    session->viewer_has_console = false;
    text_list_free(&session->asked);
    *outlook = old;
}

bool arrive(struct session *session, struct cursor_move move, const char *step, struct error *error)
{
    if (session->scene.jvm)
        return RETRY_IF_KILLED(error, jvm_arrive(session, move, step, error));
    struct outlook outlook = {move, step ? copy_text(step) : NULL};
    forecast_take(session, &outlook);
    if (outlook.ready &&
        (replica_is_lost(outlook.viewer) || replica_is_lost(outlook.stop.replica))) {
        outlook_free(&outlook);
        outlook = (struct outlook){move, step ? copy_text(step) : NULL};
    }
    bool arrived =
        outlook.ready || RETRY_IF_KILLED(error, outlook_prepare(session, &outlook, error));
    outlook.stop.prolongs_step = move.prolongs_step; // a guess knows nothing of that
    if (arrived)
        adopt(session, &outlook);
    outlook_free(&outlook);
    return arrived;
}

static struct cursor_move to_present(const struct session *session)
{
    struct jvm_scene *jvm = session->scene.jvm;
    if (jvm) {
        jvm->destination = jvm->present;
        return (struct cursor_move){TO_POSITION};
    }
    return (struct cursor_move){TO_POSITION,
                                .position = cursor_present(session->scene.cursor)->position};
}

static void renew_viewer(struct session *session)
{
    struct error error;
    if (arrive(session, to_present(session), NULL, &error))
        return;
    replica_free(session->viewer);
    session->viewer = NULL;
    complain(session, error.text);
}

void move_begin(struct session *session)
{
    ARRAY_EACH (client, &session->clients)
        if (client->debugging && client->released)
            send_text(session, client->id, "{\"method\":\"Debugger.resumed\",\"params\":{}}");
}

bool move_advance(struct session *session, struct cursor_move move, const char *step)
{
    struct error error;
    struct labour labour;
    labour_begin(&labour, session, session->scene);
    bool moved = arrive(session, move, step, &error), interrupted = labour_end(&labour);
    if (interrupted && !moved)
        moved = arrive(session, (struct cursor_move){TO_PROGRESS}, NULL, &error);
    settings_forget_removals(&session->settings);
    session->has_moved = true;
    if (!move.prolongs_step) {
        free(session->last_step);
        session->last_step = step ? copy_text(step) : NULL;
        session->last_move = (struct cursor_move){move.kind, .twin = move.twin};
    }
    if (!moved) {
        complain(session, error.text);
        renew_viewer(session);
    }
    session_take_news(session);
    return moved && !interrupted;
}

void move_end(struct session *session)
{
    struct jvm_scene *jvm = session->scene.jvm;
    if (jvm) {
        jvm->watched.count = jvm->counted.count = jvm->stepping_thread = 0;
        history_set_present(jvm->history, jvm->present);
    }
    logpoints_catch_up(session);
    journal_show(session);
    ARRAY_EACH (client, &session->clients) {
        announce_pause(session, client);
        announce_arrival(session, client);
    }
}

// A forward step pauses where a live one would: frontends pass over generated code themselves.
void make_move(struct session *session, struct cursor_move move, const char *step)
{
    move_begin(session);
    if (move.kind == BACK_INTO || move.kind == BACK_OVER || move.kind == BACK_OUT)
        step_in_source(session, move, NULL, NULL);
    else
        move_advance(session, move, step);
    move_end(session);
}

void move_nowhere(struct session *session)
{
    move_begin(session);
    renew_viewer(session);
    move_end(session);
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
        same = inspector_tell(session->viewer, asked.items[i], &ignored);
    if (same)
        session->asked = asked;
    else
        text_list_free(&asked);
    free(before);
    return same;
}
