// One call of a function is known only within one scout, which must therefore run all the way to
// the anchor. It starts from further and further back.
#include "replayer/node/search/scouts.h"

enum { FIRST_WIDTH = 256, GROWTH = 8 };

static bool turn_into_sighting(struct cursor *cursor, struct position *position,
                               struct error *error)
{
    uint64_t alike = 0;
    if (!walk_window(cursor, position->moment.block, position->moment.block + 1, error))
        return false;
    ARRAY_EACH (other, &cursor->walked.positions)
        alike += is_sighting_of(position, other) && is_before(other->moment, position->moment);
    position->moment.index = alike;
    return true;
}

static bool is_known(const struct pursuit *pursuit, const struct biography *biography,
                     const struct position *field)
{
    return biography->first.moment.block ||
           (field->moment.block &&
            (!pursuit->local.offset || field->moment.block < pursuit->pivot));
}

bool follow_call(struct cursor *cursor, struct pursuit pursuit, struct biography *biography,
                 const struct position *field, struct error *error)
{
    if (!turn_into_sighting(cursor, &pursuit.anchor, error))
        return false;
    struct activity runs = {0};
    activity_add(&runs, pursuit.elusive ? ACTIVITY_ANY : activity_of(pursuit.function));
    uint64_t block = pursuit.anchor.moment.block, from = block + 1;
    if (pursuit.local.offset && pursuit.pivot < block)
        from = pursuit.pivot + 1;
    pursuit.wants_suspension = field == &biography->suspension;
    *biography = (struct biography){0};
    for (uint64_t width = FIRST_WIDTH; from > 1 && !is_known(&pursuit, biography, field);
         width *= GROWTH) {
        uint64_t until = segments_skip_back(cursor, &runs, 1, from);
        from = until > width ? until - width : 1;
        from = until > from ? segments_skip_forward(cursor, &runs, from, until) : from;
        struct replica *scout =
            briefed(cursor, cursor_reach(cursor, from, error), FOR_WALKING, error);
        struct answer answer = {RESPONSE_BIOGRAPHY, biography, sizeof *biography};
        bool fine = scout && replica_ask(scout, (struct message){REQUEST_FOLLOW, sizeof pursuit},
                                         &pursuit, &answer, error);
        replica_free(scout);
        if (!fine || !answer.given)
            return fine && replica_fail_unexpected(OUTCOME_STOPPED, error);
    }
    if (from == 1 && !biography->first.moment.block) // as for a module
        biography->first = biography->earliest;
    return true;
}
