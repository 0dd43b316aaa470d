// Finds the position at which a step back ends. Near by, it walks over all positions, in growing
// windows. If that finds nothing it must be inside a long call, which it skips by watching only the
// caller's function.
#include "replayer/node/search/state.h"

#include <stdlib.h>

// Most steps end within a few blocks. A walk costs microseconds a position, so its windows stay
// small.
enum { FIRST_WINDOW = 128, WINDOW_GROWTH = 4, WIDEST_WINDOW = 16 << 10, LONG_CALL_BLOCKS = 512 };

struct watched {
    function_list functions;
    uint32_t deepest;
    struct activity activity;
};

// This is V8's rule for where a step pauses.
static bool step_pauses_at(const struct position *position, const struct position *previous)
{
    return position->depth != previous->depth || position->statement != previous->statement ||
           position->instruction == previous->instruction || previous->kind == POSITION_SUSPEND;
}

static bool is_in_earlier_activation(const struct position *position, const struct position *from)
{
    if (position->depth != from->depth || position->kind == POSITION_THROW)
        return position->depth < from->depth;
    return position->kind == POSITION_RETURN || position->kind == POSITION_SUSPEND ||
           (from->kind != POSITION_THROW && !same_function(position->function, from->function));
}

static bool fits(const struct step_search *search, const struct position *position)
{
    return (!position->hidden || search->even_hidden) && position->depth <= search->deepest &&
           position->kind != POSITION_THROW;
}

// A statement that is a call has two positions at one location. A step from one to the other would
// seem to do nothing.
static bool looks_the_same(const struct step_search *search, const struct position *position)
{
    const struct position *from = &search->from;
    return !search->any && from->kind == POSITION_PLAIN && position->kind == POSITION_PLAIN &&
           position->moment.block == from->moment.block &&
           position->moment.index + 1 == from->moment.index && position->depth == from->depth &&
           position->source == from->source && position->statement == from->statement &&
           position->instruction < from->instruction;
}

// Give this the positions from the latest to the earliest.
static void consider(struct step_search *search, const struct position *position)
{
    if (search->in_activation && is_in_earlier_activation(position, &search->from)) {
        search->found = search->has_candidate;
        search->left_activation = true;
        return;
    }
    bool fitting = fits(search, position) && !looks_the_same(search, position);
    if (fitting && search->has_candidate && step_pauses_at(&search->candidate, position)) {
        search->found = true;
        return;
    }
    search->skipped += search->has_candidate == fitting || position->kind == POSITION_SUSPEND;
    if (!fitting)
        return;
    search->candidate = *position;
    search->has_candidate = position->kind != POSITION_SUSPEND;
    search->found = search->has_candidate && (search->any || position->kind == POSITION_RETURN ||
                                              position->kind == POSITION_DEBUGGER);
}

static bool is_over(const struct step_search *search)
{
    return search->found || search->left_activation;
}

// Walks back from `*before`, and moves it to the start of the last window that was walked.
static bool search_near(struct cursor *cursor, struct step_search *search, struct moment *before,
                        struct error *error)
{
    uint64_t first = cursor->start.moment.block, end = before->block + 1, until = end;
    uint64_t furthest = search->deepest == UINT32_MAX ? END_OF_TIME : LONG_CALL_BLOCKS;
    uint64_t width = FIRST_WINDOW;
    while (!is_over(search) && until > first && end - until < furthest) {
        if (!positions_walk(cursor, until - first > width ? until - width : first, until, error))
            return false;
        const struct window *window = &cursor->walked;
        for (size_t i = window->positions.count; i-- && !is_over(search);) {
            const struct position *position = &window->positions.items[i];
            if (position->moment.block >= window->from && is_before(position->moment, *before))
                consider(search, position);
        }
        until = window->from;
        cursor->progress = until;
        *before = (struct moment){.block = until};
        if (width < WIDEST_WINDOW)
            width *= WINDOW_GROWTH;
    }
    return true;
}

static bool walk_watched(const struct window_search *search, struct window *window, int interrupt,
                         struct error *error)
{
    struct cursor *cursor = search->cursor;
    const struct watched *watched = search->context;
    struct replica *copy = cursor_configure(
        cursor, timeline_approach(cursor->timeline, window->from, interrupt, error), FOR_WALKING,
        error);
    struct message request = {.type = REQUEST_WALK,
                              .size = watched->functions.count * sizeof(struct exact_function),
                              .walk = {.until = window->until, .deepest = watched->deepest}};
    return positions_collect_hits(copy, request, watched->functions.items, window, NULL, error);
}

// Watches the frames from `deepest` down to the first that is not hidden, since one of them made
// the long call.
static bool choose_functions(struct cursor *cursor, const struct step_search *search,
                             struct watched *watched, struct error *error)
{
    frame_list frames = {0};
    bool fine = positions_read_frames(cursor, &search->from, &frames, NULL, error);
    ARRAY_EACH (frame, &frames) {
        if (frame->depth > search->deepest)
            continue;
        ARRAY_PUSH(&watched->functions, frame->function);
        activity_add(&watched->activity,
                     frame->elusive ? ACTIVITY_ANY : activity_of(frame->function.id));
        if (!frame->hidden)
            break;
    }
    free(frames.items);
    return fine;
}

// Moves `*before` back to the end of the last block in which a watched function has a position.
static bool skip_call(struct cursor *cursor, const struct watched *watched, struct moment *before,
                      struct error *error)
{
    struct window_search search = {.cursor = cursor,
                                   .backward = true,
                                   .from = cursor->start.moment.block,
                                   .until = before->block,
                                   .wanted = &watched->activity,
                                   .scan = walk_watched,
                                   .context = watched};
    bool fine = true;
    *before = cursor->start.moment;
    while (search.from < search.until) {
        fine = windows_run_round(&search, error);
        if (!fine)
            break;
        cursor->progress = search.until;
        const position_list *hits =
            search.count ? &search.windows[search.count - 1].positions : NULL;
        if (hits && hits->count) {
            *before = (struct moment){.block = hits->items[hits->count - 1].moment.block,
                                      .index = END_OF_TIME};
            break;
        }
    }
    windows_free(&search);
    return fine;
}

// Takes turns at walking and at skipping a long call, until the search is over or at the start.
static bool search_back(struct cursor *cursor, struct step_search *search, struct watched *watched,
                        struct error *error)
{
    for (struct moment before = search->from.moment;; search->skipped++) {
        if (!search_near(cursor, search, &before, error))
            return false;
        if (is_over(search) || !is_before(cursor->start.moment, before))
            return true;
        if (!watched->functions.count && !choose_functions(cursor, search, watched, error))
            return false;
        if (!watched->functions.count)
            return true;
        if (!skip_call(cursor, watched, &before, error))
            return false;
    }
}

bool steps_search_back(struct cursor *cursor, struct step_search *search, struct position *target,
                       struct error *error)
{
    struct watched watched = {.deepest = search->deepest};
    bool fine = search_back(cursor, search, &watched, error);
    free(watched.functions.items);
    bool useful =
        search->has_candidate && is_before(cursor->start.moment, search->candidate.moment);
    *target = useful ? search->candidate : cursor->start;
    return fine;
}
