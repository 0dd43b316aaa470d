// While the user thinks, a thread prepares the moves that are likely to come next. People mostly do
// again what they did last, or else go back a step.
#include "base/log.h"
#include "base/threads.h"
#include "server/debugger/state.h"

#include <string.h>

static const struct move step_back = {.kind = MOVE_STEP_OVER, .backward = true},
                         step_back_into = {.kind = MOVE_STEP_INTO, .backward = true};

void prefetch_note_move(struct debugger *debugger, const struct move *move)
{
    struct prefetch *prefetch = &debugger->prefetch;
    ASSERT(!prefetch->is_running);
    prefetch->last_move = move->kind <= MOVE_STEP_OUT ? *move : step_back;
    prefetch->last_skipped.count = 0;
    for (size_t i = 0; i < prefetch->last_move.skipped_count; i++)
        ARRAY_PUSH(&prefetch->last_skipped, move->skipped[i]);
    prefetch->last_move.skipped = prefetch->last_skipped.items;
}

static void *prepare_guesses(void *context)
{
    struct debugger *debugger = context;
    struct prefetch *prefetch = &debugger->prefetch;
    for (; prefetch->done < prefetch->wanted; prefetch->done++) {
        struct guess *guess = &prefetch->guesses[prefetch->done];
        struct error error; // the move meets it again if it is asked for
        guess->stop = debugger_prepare(debugger, debugger->target, &guess->move, &error);
    }
    return NULL;
}

void prefetch_start(struct debugger *debugger)
{
    struct prefetch *prefetch = &debugger->prefetch;
    if (prefetch->is_running || !debugger->target->ops->can_plan_ahead)
        return;
    const struct move *last = &prefetch->last_move;
    bool went_back = last->kind == MOVE_STEP_OVER && last->backward;
    prefetch->guesses[0] = (struct guess){.move = *last};
    prefetch->guesses[1] = (struct guess){.move = went_back ? step_back_into : step_back};
    prefetch->done = 0;
    prefetch->wanted = GUESS_COUNT;
    prefetch->is_running = true;
    prefetch->thread = start_thread(prepare_guesses, debugger);
}

static bool is_same_move(const struct stop *present, const struct move *a, const struct move *b)
{
    return a->kind == b->kind && a->backward == b->backward &&
           (a->frame.thread ?: present->top.thread) == (b->frame.thread ?: present->top.thread) &&
           a->enters_next_task == b->enters_next_task && a->skipped_count == b->skipped_count &&
           (!a->skipped_count ||
            memcmp(a->skipped, b->skipped, a->skipped_count * sizeof *a->skipped) == 0);
}

// It waits for the right guess if that is under way, and interrupts any other. A guess that comes
// after an interrupted one is not used, since it may be incomplete.
struct stop *prefetch_take(struct debugger *debugger, const struct move *move)
{
    struct prefetch *prefetch = &debugger->prefetch;
    const struct target *target = debugger->target;
    if (!prefetch->is_running)
        return NULL;
    int match = move ? 0 : GUESS_COUNT;
    while (match < GUESS_COUNT &&
           !is_same_move(target->present, &prefetch->guesses[match].move, move))
        match++;
    prefetch->wanted = match < GUESS_COUNT ? match + 1 : 0;
    int done = prefetch->done;
    bool interrupts = match != done || match == GUESS_COUNT;
    if (interrupts) {
        prefetch->wanted = 0;
        cancel_raise(debugger->cancel);
    }
    pthread_join(prefetch->thread, NULL);
    if (interrupts)
        cancel_lower(debugger->cancel);
    prefetch->is_running = false;

    struct stop *taken = NULL;
    for (int i = 0; i < GUESS_COUNT; i++) {
        struct stop *stop = prefetch->guesses[i].stop;
        if (stop && i == match && i <= done &&
            (stop->has_run_off || !target->ops->stop_is_lost(stop)))
            taken = stop;
        else
            debugger_free_stop(target, stop);
    }
    if (move)
        LOG("debugger", "the move was %s", taken ? "prepared ahead" : "not prepared ahead");
    return taken;
}

void prefetch_stop(struct debugger *debugger)
{
    prefetch_take(debugger, NULL);
}
