#include "base/threads.h"
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"

#include <stdlib.h>
#include <string.h>

struct launch {
    const struct session *session;
    const char *step;
};

static bool launch_step(void *context, struct replica *scout, enum purpose purpose,
                        struct error *error)
{
    (void)purpose;
    const struct launch *launch = context;
    char *answer;
    if (!settings_repeat_removals(&launch->session->settings, scout, error) ||
        !inspector_ask(scout, launch->step, &answer, (struct observer){0}, error))
        return false;
    bool launched = !inspector_is_refusal(answer) ||
                    fail(error, "V8 refused the step: %s", answer ? answer : "no answer");
    free(answer);
    return launched;
}

static void unprepare(struct outlook *outlook)
{
    replica_free(outlook->stop.replica);
    replica_free(outlook->viewer);
    free(outlook->paused_event);
    free(outlook->async_trace);
    *outlook = (struct outlook){outlook->move, outlook->step};
}

void outlook_free(struct outlook *outlook)
{
    unprepare(outlook);
    free(outlook->step);
    *outlook = (struct outlook){0};
}

bool outlook_prepare(struct session *session, struct outlook *outlook, struct error *error)
{
    struct cursor_move move = outlook->move;
    move.launch = outlook->step ? launch_step : NULL;
    move.launch_context = &(struct launch){session, outlook->step};
    if (!cursor_plan(session->scene.cursor, &move, &outlook->stop, error) ||
        !viewer_prepare(session, outlook, error)) {
        unprepare(outlook);
        return false;
    }
    outlook->async_trace = async_trace_at(session, outlook->stop.replica);
    return (outlook->ready = true);
}

void note_leap(struct session *session)
{
    struct launch launch = {session, "{\"id\":0,\"method\":\"Debugger.stepInto\"}"};
    struct error ignored; // the move meets it again
    forecast_stop(session);
    if (session->settings.removals.count && session->scene.cursor)
        cursor_note_leap(session->scene.cursor,
                         &(struct cursor_move){FORWARD_STEP, launch_step, &launch}, &ignored);
}

static void *prepare_guesses(void *context)
{
    struct session *session = context;
    struct forecast *forecast = &session->forecast;
    struct error ignored; // the move meets it again if it is asked for
    for (; forecast->done < forecast->wanted; forecast->done++)
        outlook_prepare(session, &forecast->guesses[forecast->done], &ignored);
    return NULL;
}

// People mostly do again what they did last, or else go back a step.
void forecast_start(struct session *session)
{
    struct forecast *forecast = &session->forecast;
    if (forecast->running || session->scene.jvm || !session->viewer || !session->clients.count)
        return;
    bool repeatable = session->last_move.kind <= BACK_OUT;
    struct outlook *guess = forecast->guesses;
    guess[0].move = repeatable ? session->last_move : (struct cursor_move){BACK_OVER};
    guess[0].step = repeatable && session->last_step ? copy_text(session->last_step) : NULL;
    guess[1].move = (struct cursor_move){guess[0].move.kind == BACK_OVER ? BACK_INTO : BACK_OVER};
    forecast->done = 0;
    forecast->wanted = GUESSES;
    forecast->running = true;
    forecast->thread = start_thread(prepare_guesses, session);
}

static bool is_same_move(const struct outlook *a, const struct outlook *b)
{
    return a->move.kind == b->move.kind && a->move.twin == b->move.twin &&
           a->move.watchpoint_count == b->move.watchpoint_count &&
           (!a->step || strcmp(a->step, b->step) == 0);
}

// It waits for a guess that is under way. What an interrupt cut short may be incomplete.
void forecast_take(struct session *session, struct outlook *outlook)
{
    struct forecast *forecast = &session->forecast;
    if (!forecast->running)
        return;
    int match = 0;
    while (match < GUESSES && !(outlook && is_same_move(&forecast->guesses[match], outlook)))
        match++;
    forecast->wanted = match < GUESSES ? match + 1 : 0;
    int done = forecast->done;
    bool cut_short = match != done || match == GUESSES;
    if (cut_short) {
        forecast->wanted = 0;
        interrupt_raise();
    }
    pthread_join(forecast->thread, NULL);
    if (cut_short)
        interrupt_lower();
    if (match <= done && match < GUESSES && forecast->guesses[match].ready) {
        struct outlook asked = *outlook;
        *outlook = forecast->guesses[match];
        forecast->guesses[match] = asked;
    }
    for (int i = 0; i < GUESSES; i++)
        outlook_free(&forecast->guesses[i]);
    forecast->running = false;
}

void forecast_stop(struct session *session)
{
    forecast_take(session, NULL);
}
