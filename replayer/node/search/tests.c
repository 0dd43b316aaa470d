// Finds the user's code in a test, among that of the runner and of the tests beside it.
#include "replayer/node/search/state.h"

#include <stdlib.h>

// What is sought is mostly near, and a walk is slow. So windows grow, and the search gives up after
// the widest.
enum { FIRST_WINDOW = 8 << 10, WIDEST_WINDOW = 32 << 20, GROWTH = 4 };

static bool is_candidate(const struct user_search *search, const struct position *hit)
{
    return hit->owner == OWNER_USER && !hit->hidden && hit->kind != POSITION_SUSPEND &&
           hit->kind != POSITION_THROW && hit->event >= search->first_event &&
           hit->event <= search->last_event;
}

// A task that works for no known attempt counts only if the attempt's own tasks ran no code of the
// user's.
static void look_in(const struct window *window, struct user_search *search, struct position *best)
{
    size_t count = window->positions.count;
    for (size_t i = 0; i < count && !search->is_own; i++) {
        const struct position *each =
            &window->positions.items[search->backward ? count - 1 - i : i];
        if (!is_candidate(search, each))
            continue;
        search->is_own = search->attempt && each->attempt == search->attempt;
        if (search->is_own || (!search->found && (!each->attempt || !search->attempt))) {
            *best = *each;
            search->found = true;
        }
    }
}

bool tests_find_user_code(struct cursor *cursor, struct user_search *search,
                          struct position *position, struct error *error)
{
    struct position best = {0};
    uint64_t from = search->from, until = search->until;
    for (uint64_t width = FIRST_WINDOW; from < until && width <= WIDEST_WINDOW; width *= GROWTH) {
        struct window window = {.from = from, .until = until, .keeps_first = !search->backward};
        if (until - from > width && search->backward)
            window.from = until - width;
        else if (until - from > width)
            window.until = from + width;
        struct message request = {.type = REQUEST_WALK_USER, .walk.until = window.until};
        bool fine = positions_collect_hits(cursor_reach(cursor, window.from, error), request, NULL,
                                           &window, NULL, error);
        look_in(&window, search, &best);
        free(window.positions.items);
        if (!fine)
            return false;
        if (search->is_own || (search->found && !search->attempt))
            break;
        if (search->backward)
            until = window.from;
        else
            from = window.until;
    }
    best.moment.index = 0;
    return !search->found || cursor_locate(cursor, best, position, error);
}

// An attempt goes on after its last event: up to the thread's next one, or else to its very end.
static bool find_last_block(struct cursor *cursor, const struct test_span *span, uint64_t *block,
                            struct error *error)
{
    if (!cursor_await_event(cursor, span->end + 1, error))
        return false;
    struct timeline_event next = timeline_find_next_event(cursor->timeline, span->end);
    if (!next.event && !positions_find_end(cursor, error))
        return false;
    *block = next.event ? next.tick : cursor->end.moment.block;
    return true;
}

bool tests_find_edge(struct cursor *cursor, const struct test_span *span, bool is_end,
                     struct position *position, struct error *error)
{
    struct timeline_event start;
    uint64_t last_block;
    if (!positions_find_start(cursor, error) ||
        !cursor_find_event(cursor, span->start, &start, error) ||
        !find_last_block(cursor, span, &last_block, error))
        return false;
    struct user_search search = {
        .from = start.tick ?: 1,
        .until = last_block + 1,
        .first_event = span->start + 1,
        .last_event = span->end,
        .attempt = cursor->tests->switches.count ? (uint32_t)span->attempt : 0,
        .backward = is_end,
    };
    struct moment edge = {.block = is_end ? search.until - 1 : search.from};
    return tests_find_user_code(cursor, &search, position, error) &&
           (search.found || positions_first_from(cursor, edge, position, error));
}

bool cursor_find_test_bound(struct cursor *cursor, struct point point, struct position *position,
                            struct error *error)
{
    if (!point_check_owner(point, cursor->process, cursor->thread, error))
        return false;
    const struct test_span *span = thread_tests_find(cursor->tests, point_attempt(point));
    if (!span)
        return point_fail_missing(point, error);
    uint64_t event = point_is_test_end(point) ? span->end : span->start;
    if (event == INT64_MAX) {
        bool fine = positions_find_end(cursor, error);
        *position = cursor->end;
        return fine;
    }
    if (!cursor_position_at_event(cursor, event, position, error))
        return false;
    if (!position->moment.block)
        *position = cursor->start;
    return true;
}
