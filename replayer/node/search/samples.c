// Profiles a range of the run. One copy runs through it with its profiler on. The copy must park
// before the run ends, or its profile is lost, so one that comes too late is tried again with a
// wider margin.
#include "replayer/node/search/state.h"

enum { MARGIN_GROWTH = 4 };

static enum outcome run_through(struct replica *copy, struct moment end, uint64_t margin,
                                struct observer observer, struct error *error)
{
    uint64_t until = end.block;
    enum outcome outcome = OUTCOME_PARKED;
    if (until - replica_status(copy).tick > margin)
        outcome = replica_request(
            copy, (struct message){.type = REQUEST_RUN_NEAR, .run_near.until = until - margin},
            NULL, observer, error);
    if (outcome == OUTCOME_PARKED && replica_status(copy).tick < until)
        outcome = replica_request(
            copy, (struct message){.type = REQUEST_RUN_EXACT, .run_exact.until = until}, NULL,
            observer, error);
    // The last block may take long too, such as one that parses much JSON.
    if (outcome == OUTCOME_PARKED && end.index)
        outcome = replica_request(copy, (struct message){.type = REQUEST_SEEK, .index = end.index},
                                  NULL, observer, error);
    return outcome;
}

struct replica *cursor_sample(struct cursor *cursor, struct position from, struct position until,
                              cursor_setup *start, struct observer observer, struct error *error)
{
    uint64_t first = from.moment.block, last = until.moment.block;
    if (!is_before(from.moment, until.moment)) {
        fail(error, "the range ends where it begins, or before");
        return NULL;
    }
    for (uint64_t margin = timeline_margin(cursor->timeline);; margin *= MARGIN_GROWTH) {
        struct replica *copy = cursor_reach(cursor, first, error);
        enum outcome outcome =
            copy && replica_park(copy, (struct message){.type = REQUEST_SAMPLE}, error) &&
                    start(observer.context, copy, FOR_WALKING, error)
                ? run_through(copy, until.moment, margin, observer, error)
                : OUTCOME_FAILED;
        if (outcome == OUTCOME_PARKED)
            return copy;
        replica_free(copy);
        if (outcome != OUTCOME_ENDED || margin >= last - first) {
            replica_fail_unexpected(outcome, error);
            return NULL;
        }
    }
}
