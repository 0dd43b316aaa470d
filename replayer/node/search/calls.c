// Follows one call of a function back through time. A call can be told from others only within one
// process, which must therefore run all the way to the anchor. So each try starts from further
// back.
#include "replayer/node/search/state.h"

enum { FIRST_WIDTH = 256, GROWTH = 8 };

// Changes the position's index to count only those in its block that look the same.
static bool turn_into_hit(struct cursor *cursor, struct position *position, struct error *error)
{
    uint64_t alike = 0;
    if (!positions_walk(cursor, position->moment.block, position->moment.block + 1, error))
        return false;
    ARRAY_EACH (other, &cursor->walked.positions)
        alike += is_hit_of(position, other) && is_before(other->moment, position->moment);
    position->moment.index = alike;
    return true;
}

static bool is_known(const struct call_query *query, const struct call_history *history,
                     const struct position *field)
{
    return history->first.moment.block ||
           (field->moment.block && (!query->local.offset || field->moment.block < query->pivot));
}

bool calls_follow(struct cursor *cursor, struct call_query query, struct call_history *history,
                  const struct position *field, struct error *error)
{
    if (!turn_into_hit(cursor, &query.anchor, error))
        return false;
    struct activity runs = {0};
    activity_add(&runs, query.elusive ? ACTIVITY_ANY : activity_of(query.function));
    uint64_t block = query.anchor.moment.block, from = block + 1;
    if (query.local.offset && query.pivot < block)
        from = query.pivot + 1;
    query.wants_suspension = field == &history->suspension;
    *history = (struct call_history){0};
    for (uint64_t width = FIRST_WIDTH; from > 1 && !is_known(&query, history, field);
         width *= GROWTH) {
        uint64_t until = segments_skip_back(cursor, &runs, 1, from);
        from = until > width ? until - width : 1;
        from = until > from ? segments_skip_forward(cursor, &runs, from, until) : from;
        struct replica *copy =
            cursor_configure(cursor, cursor_reach(cursor, from, error), FOR_WALKING, error);
        struct answer answer = {
            .type = RESPONSE_CALL_HISTORY, .data = history, .size = sizeof *history};
        struct message request = {.type = REQUEST_FOLLOW, .size = sizeof query};
        bool fine = copy && replica_ask(copy, request, &query, &answer, error);
        replica_free(copy);
        if (!fine || !answer.given)
            return fine && replica_fail_unexpected(OUTCOME_STOPPED, error);
    }
    if (from == 1 && !history->first.moment.block) // A module's call has no start.
        history->first = history->earliest;
    return true;
}
