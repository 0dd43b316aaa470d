// Follows one call of a function back through time. A call can be told from others only within one
// process, which must therefore run all the way to the anchor. So each try starts from further
// back.
#include "replayer/node/search/state.h"

#include <stdlib.h>

enum { FIRST_WIDTH = 256, GROWTH = 8 };

// A trail is followed no further back once a try has gone over this many positions.
enum { TRAIL_PATIENCE = 20000, LONGEST_TRAIL = 1 << 20 };

struct following {
    struct answer history;
    struct cursor_trail *trail; // or NULL
    uint64_t effort;
};

static void take_response(void *context, struct message response, const void *data)
{
    struct following *following = context;
    struct cursor_trail *trail = following->trail;
    if (response.type == RESPONSE_EFFORT)
        following->effort = response.index;
    if (response.type == RESPONSE_TRAIL && trail && trail->locations.count < LONGEST_TRAIL)
        ARRAY_PUSH(&trail->locations,
                   (struct cursor_location){.script = (int)response.caller.script,
                                            .line = response.caller.line,
                                            .column = response.caller.column});
    replica_take_answer(&following->history, response, data);
}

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

static bool follow(struct cursor *cursor, struct call_query query, struct call_history *history,
                   const struct position *field, struct cursor_trail *trail, struct error *error)
{
    if (!turn_into_hit(cursor, &query.anchor, error))
        return false;
    struct activity runs = {0};
    activity_add(&runs, query.elusive ? ACTIVITY_ANY : activity_of(query.function.id));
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
        struct following following = {
            .history = {.type = RESPONSE_CALL_HISTORY, .data = history, .size = sizeof *history},
            .trail = trail};
        struct observer observer = {.handle = take_response, .context = &following};
        struct message request = {.type = REQUEST_FOLLOW, .size = sizeof query};
        if (trail)
            trail->locations.count = 0;
        bool fine = copy && replica_run(copy, request, &query, observer, error);
        replica_free(copy);
        if (!fine || !following.history.given)
            return fine && replica_fail_unexpected(OUTCOME_STOPPED, error);
        if (following.effort > TRAIL_PATIENCE)
            break;
    }
    if (from == 1 && !history->first.moment.block) // A module's call has no start.
        history->first = history->earliest;
    return true;
}

bool calls_follow(struct cursor *cursor, struct call_query query, struct call_history *history,
                  const struct position *field, struct error *error)
{
    return follow(cursor, query, history, field, NULL, error);
}

bool cursor_find_trail(struct cursor *cursor, size_t frame, struct cursor_trail *trail,
                       struct error *error)
{
    struct call_query query = {.wants_trail = true};
    struct call_history history = {0};
    frame_list frames = {0};
    bool fine =
        origins_go_to_frame(cursor, cursor->present.position, frame, &query.anchor, error) &&
        positions_read_frames(cursor, &query.anchor, &frames, NULL, error);
    if (fine) {
        query.function = frames.items->function;
        query.elusive = frames.items->elusive;
    }
    free(frames.items);
    fine = fine && follow(cursor, query, &history, &history.first, trail, error);
    trail->is_partial = !history.first.moment.block;
    return fine;
}
