// Finds the last position before another that fits. It walks all positions near by, in growing
// windows. Further back it must be inside a long call, and only the caller's function is watched.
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

// The runtime's rule for where a step pauses.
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

// A statement that is a call has two positions in one spot. A step between them would seem lost.
static bool looks_the_same(const struct step_search *search, const struct position *position)
{
    const struct position *from = &search->from;
    return !search->any && from->kind == POSITION_PLAIN && position->kind == POSITION_PLAIN &&
           position->moment.block == from->moment.block &&
           position->moment.index + 1 == from->moment.index && position->depth == from->depth &&
           position->source == from->source && position->statement == from->statement &&
           position->instruction < from->instruction;
}

// Takes the positions latest first.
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

// Moves `*before` back to the start of the last block that was walked.
static bool search_near(struct cursor *cursor, struct step_search *search, struct moment *before,
                        struct error *error)
{
    uint64_t first = cursor->start.moment.block, until = before->block + 1;
    uint64_t far = search->deepest == UINT32_MAX ? END_OF_TIME : LONG_CALL_BLOCKS;
    const struct moment origin = *before;
    for (uint64_t width = FIRST_WINDOW;
         !is_over(search) && until > first && origin.block + 1 - until < far;) {
        if (!positions_walk(cursor, until - first > width ? until - width : first, until, error))
            return false;
        const position_list *positions = &cursor->walked.positions;
        for (size_t i = positions->count; i-- && !is_over(search);)
            if (positions->items[i].moment.block >= cursor->walked.from &&
                is_before(positions->items[i].moment, *before))
                consider(search, &positions->items[i]);
        cursor->progress = until = cursor->walked.from;
        *before = (struct moment){until, 0};
        width *= width < WIDEST_WINDOW ? WINDOW_GROWTH : 1;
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
                              .size = watched->functions.count * sizeof(struct function_id),
                              .walk = {.until = window->until, .deepest = watched->deepest}};
    return positions_collect_hits(copy, request, watched->functions.items, window, NULL, error);
}

// The frames from `deepest` down to the first that is not hidden. One of them made the call.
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
                     frame->elusive ? ACTIVITY_ANY : activity_of(frame->function));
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
    struct window_search search = {
        cursor,       true,   cursor->start.moment.block, before->block, &watched->activity,
        walk_watched, watched};
    bool fine = true;
    *before = cursor->start.moment;
    for (bool found = false;
         !found && search.from < search.until && (fine = windows_run_round(&search, error));) {
        cursor->progress = search.until;
        for (size_t i = 0; i < search.count && !found; i++) {
            const position_list *hits = &search.windows[i].positions;
            if ((found = hits->count > 0))
                *before = (struct moment){hits->items[hits->count - 1].moment.block, END_OF_TIME};
        }
    }
    windows_free(&search);
    return fine;
}

bool steps_search_back(struct cursor *cursor, struct step_search *search, struct position *target,
                       struct error *error)
{
    struct watched watched = {.deepest = search->deepest};
    struct moment before = search->from.moment;
    bool fine;
    while (
        (fine = search_near(cursor, search, &before, error)) && !is_over(search) &&
        is_before(cursor->start.moment, before) &&
        (watched.functions.count || (fine = choose_functions(cursor, search, &watched, error))) &&
        watched.functions.count && (fine = skip_call(cursor, &watched, &before, error)))
        search->skipped++;
    free(watched.functions.items);
    bool useful =
        search->has_candidate && is_before(cursor->start.moment, search->candidate.moment);
    *target = useful ? search->candidate : cursor->start;
    return fine;
}
