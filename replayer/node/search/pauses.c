// Finds where V8's own debugger would pause: at breakpoints, `debugger` statements and exceptions,
// or at the end of a step. What a scan has found is kept until the settings change.
#include "replayer/node/search/state.h"

#include <stdlib.h>

enum { WINDOWS_KEPT = 256 };

// The copy that goes on from a pause runs at least this far before a search takes over.
enum { BLOCKS_AFTER_PAUSE = 4096 };

void pauses_forget(struct cursor *cursor)
{
    ARRAY_EACH (window, &cursor->scanned)
        free(window->positions.items);
    cursor->scanned.count = 0;
    cursor->interest_until = 0;
}

static const struct window *recall(const struct cursor *cursor, uint64_t block)
{
    ARRAY_EACH (window, &cursor->scanned)
        if (window->from <= block && block < window->until)
            return window;
    return NULL;
}

// Keeps what a scan has found, and takes over the window's hits.
static void remember(struct cursor *cursor, struct window *window)
{
    if (window->from >= window->until)
        return;
    ARRAY_EACH (known, &cursor->scanned) {
        if (!window->positions.count &&
            (known->from == window->until || known->until == window->from)) {
            known->from = known->from < window->from ? known->from : window->from;
            known->until = known->until > window->until ? known->until : window->until;
            return;
        }
    }
    struct window *list = cursor->scanned.items;
    if (cursor->scanned.count == WINDOWS_KEPT) {
        free(list->positions.items);
        ARRAY_REMOVE(&cursor->scanned, list);
    }
    ARRAY_PUSH(&cursor->scanned, *window);
    window->positions = (position_list){0};
}

// Breakpoints are known by their functions only in a process that has loaded their scripts.
bool pauses_ask_interest(struct cursor *cursor, enum purpose purpose, struct activity *interest,
                         uint64_t *until, struct error *error)
{
    struct replica *copy = cursor_configure(cursor, cursor_latest(cursor, error), purpose, error);
    struct answer answer = {.type = RESPONSE_ACTIVITY, .data = interest, .size = sizeof *interest};
    bool fine =
        copy &&
        replica_ask(copy, (struct message){.type = REQUEST_INTEREST}, NULL, &answer, error) &&
        (answer.given || replica_fail_unexpected(OUTCOME_STOPPED, error));
    if (fine)
        *until = replica_status(copy).tick + 1;
    replica_free(copy);
    return fine;
}

static bool scan_window(const struct window_search *search, struct window *window, int interrupt,
                        struct error *error)
{
    struct cursor *cursor = search->cursor;
    struct replica *copy = cursor_configure(
        cursor, timeline_approach(cursor->timeline, window->from, interrupt, error), FOR_PAUSING,
        error);
    struct message request = {
        .type = REQUEST_SCAN,
        .size = sizeof window->from,
        .scan = {.until = window->until, .mode = search->backward ? SCAN_ALL : SCAN_SOME}};
    bool leads = !search->backward && window == search->windows;
    if (!positions_collect_hits(copy, request, &window->from, window,
                                leads ? &cursor->progress : NULL, error))
        return false;
    const position_list *hits = &window->positions;
    if (!search->backward && hits->count)
        window->until = hits->items[hits->count - 1].moment.block + 1;
    return true;
}

// Scans on from the near end of `from` up to `until`, as far as the next window that is known.
static bool scan_more(struct window_search *search, uint64_t from, uint64_t until,
                      struct error *error)
{
    struct cursor *cursor = search->cursor;
    ARRAY_EACH (known, &cursor->scanned) {
        if (search->backward && known->until > from && known->until < until)
            from = known->until;
        if (!search->backward && known->from > from && known->from < until)
            until = known->from;
    }
    if (until > cursor->interest_until &&
        !pauses_ask_interest(cursor, FOR_PAUSING, &cursor->interest, &cursor->interest_until,
                             error))
        return false;
    search->from = from;
    search->until = until;
    search->wanted = until <= cursor->interest_until ? &cursor->interest : NULL;
    if (!windows_run_round(search, error))
        return false;

    // The blocks that the round has passed over have no pause either.
    for (size_t i = 0; i < search->count; i++) {
        struct window *window = &search->windows[i];
        if (search->backward) {
            remember(cursor, &(struct window){.from = window->until, .until = until});
            until = window->from;
        } else {
            remember(cursor, &(struct window){.from = from, .until = window->from});
            from = window->until;
        }
        remember(cursor, window);
    }
    if (search->backward)
        remember(cursor, &(struct window){.from = search->until, .until = until});
    else
        remember(cursor, &(struct window){.from = from, .until = search->from});
    return true;
}

// Moves `*target` up to the last of the hits that lies between it and the present, if any does.
static bool match_latest(struct cursor *cursor, const position_list *hits, struct position *target,
                         struct error *error)
{
    struct moment now = cursor->origin;
    for (size_t i = hits->count; i-- && hits->items[i].moment.block >= target->moment.block;) {
        struct position position;
        if (hits->items[i].moment.block > now.block)
            continue;
        if (!cursor_locate(cursor, hits->items[i], &position, error))
            return false;
        if (is_before(position.moment, now)) {
            *target = is_before(target->moment, position.moment) ? position : *target;
            break;
        }
    }
    return true;
}

bool pauses_find_last(struct cursor *cursor, struct position *target, struct error *error)
{
    struct window_search search = {.cursor = cursor, .backward = true, .scan = scan_window};
    uint64_t until = cursor->origin.block + 1;
    bool fine = true;
    while (fine && until > target->moment.block) {
        const struct window *known = recall(cursor, until - 1);
        if (!known) {
            fine = scan_more(&search, target->moment.block, until, error);
            continue;
        }
        fine = match_latest(cursor, &known->positions, target, error);
        until = known->from;
        if (fine)
            cursor->progress = until;
    }
    windows_free(&search);
    return fine;
}

// Finds the first pause from the start of a block on. `*hit` stays in block 0 if there is none.
static bool pause_from(struct cursor *cursor, uint64_t from, struct position *hit,
                       struct error *error)
{
    struct window_search search = {.cursor = cursor, .scan = scan_window};
    bool fine = true;
    while (fine && !hit->moment.block) {
        uint64_t last_block;
        fine = cursor_await_block(cursor, from + 1, &last_block, error);
        if (!fine || from > last_block)
            break;
        const struct window *known = recall(cursor, from);
        if (!known) {
            fine = scan_more(&search, from, last_block + (from == last_block), error);
            continue;
        }
        const position_list *hits = &known->positions;
        for (size_t i = hits->count; i-- && hits->items[i].moment.block >= from;)
            *hit = hits->items[i];
        from = known->until;
        cursor->progress = from - 1;
    }
    windows_free(&search);
    return fine;
}

// Gives a copy of the present in which the debugger has paused, and has begun the move's step.
static struct replica *paused_copy(struct cursor *cursor, const struct cursor_move *move,
                                   struct error *error)
{
    struct replica *copy = positions_visit(cursor, cursor->origin, error);
    if (copy && !replica_park(copy, (struct message){.type = REQUEST_PAUSE}, error)) {
        replica_free(copy);
        return NULL;
    }
    copy = cursor_configure(cursor, copy, FOR_PAUSING, error);
    if (!copy || !move->launch || move->launch(move->launch_context, copy, FOR_PAUSING, error))
        return copy;
    replica_free(copy);
    return NULL;
}

// The first scan goes on to the next checkpoint, where a search can take over. It ends sooner if
// what follows has been scanned already.
static uint64_t first_scan_end(struct cursor *cursor, uint64_t block)
{
    uint64_t next = block + BLOCKS_AFTER_PAUSE,
             aligned = timeline_checkpoint_after(cursor->timeline, next);
    return aligned == END_OF_TIME || recall(cursor, next) ? next : aligned;
}

// A scan that runs into the run's own divergence has come to the end.
static bool has_met_early_end(struct cursor *cursor, struct error *error)
{
    return error->code == ERROR_DIVERGED && cursor_await_end(cursor, error) &&
           timeline_ends_with(cursor->timeline, error);
}

bool pauses_find_next(struct cursor *cursor, const struct cursor_move *move,
                      struct position *target, struct error *error)
{
    struct moment now = cursor->origin;
    bool steps = move->kind == FORWARD_STEP;
    struct window window = {.from = now.block,
                            .until = steps ? END_OF_TIME : first_scan_end(cursor, now.block)};
    struct position hit = {0};
    struct message request = {
        .type = REQUEST_SCAN,
        .scan = {.until = window.until, .mode = move->launch ? SCAN_STEP : SCAN_FIRST}};
    bool fine = positions_collect_hits(paused_copy(cursor, move, error), request, NULL, &window,
                                       &cursor->progress, error);
    if (fine && window.positions.count)
        hit = *window.positions.items;
    free(window.positions.items);
    bool is_at_end = !fine && has_met_early_end(cursor, error);
    if (!is_at_end && (!fine || (!steps && !pause_from(cursor, window.until, &hit, error))))
        return false;

    uint64_t last_block;
    if (!cursor_await_block(cursor, hit.moment.block, &last_block, error))
        return false;
    if (hit.moment.block && hit.moment.block <= last_block)
        return positions_resolve_hit(cursor, hit, moment_after(now), target, error);
    return positions_first_from(cursor, (struct moment){.block = END_OF_TIME}, target, error);
}
