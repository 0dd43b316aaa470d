#include "replayer/node/search/listings.h"

#include "replayer/node/search/state.h"
#include "replayer/process/responses.h"

#include <string.h>
#include <sys/param.h>

bool listings_walk(struct replica *copy, struct change_listing listing, uint64_t until,
                   struct observer observer, struct error *error)
{
    struct message request = {.type = REQUEST_LIST_CHANGES, .size = sizeof listing};
    listing.until = until;
    if (until <= replica_status(copy).tick)
        return true;
    enum outcome outcome = replica_request(copy, request, &listing, observer, error);
    return outcome == OUTCOME_PARKED || replica_fail_unexpected(outcome, error);
}

bool listings_walk_to_anchor(struct replica *copy, struct change_listing listing,
                             struct observer observer, struct error *error)
{
    return listings_walk(copy, listing, listing.anchor.block, observer, error) &&
           listings_walk(copy, listing, listing.anchor.block + 1, observer, error);
}

// The copy starts at the call's first position, which is how the agent knows the call.
bool listings_follow_local(struct cursor *cursor, const struct call_query *query,
                           struct observer observer, struct error *error)
{
    struct position entry;
    if (!origins_find_entry(cursor, query->anchor, &entry, error))
        return false;
    struct change_listing listing = {.anchor = query->anchor.moment, .local = query->local};
    // The agent counts positions from the next one on. If there is none to wait for, that wraps
    // round.
    if (entry.moment.block == listing.anchor.block)
        listing.anchor.index -= entry.moment.index + 1;
    struct replica *copy = positions_visit(cursor, entry.moment, error);
    bool fine = copy && listings_walk_to_anchor(copy, listing, observer, error);
    replica_free(copy);
    return fine;
}

static void take_top_frame(void *context, struct message response, const void *data)
{
    struct caller *location = context;
    if (response.type != RESPONSE_FUNCTION || location->script)
        return;
    struct function_info function = RESPONSE_HEAD(struct function_info, data);
    *location = (struct caller){
        .script = function.script, .line = function.line, .column = function.column};
}

// `location` may be NULL.
static bool describe(struct cursor *cursor, struct position position, struct point *point,
                     struct caller *location, struct error *error)
{
    struct cursor_stop stop = {.position = position,
                               .replica = positions_visit(cursor, position.moment, error)};
    if (!stop.replica)
        return false;
    *point = cursor_point(cursor, &stop);
    bool fine =
        !location ||
        replica_run(stop.replica, (struct message){.type = REQUEST_STACK}, NULL,
                    (struct observer){.handle = take_top_frame, .context = location}, error);
    replica_free(stop.replica);
    return fine;
}

bool cursor_place_change(struct cursor *cursor, const struct listed_change *change,
                         struct placed_change *placed, struct error *error)
{
    struct position position;
    bool is_found =
        change->how == CHANGED_IN_BLOCK
            ? positions_last_up_to(cursor, change->hit.moment.block, &position, error)
            : cursor_locate(cursor, change->hit, &position, error) &&
                  origins_step_back_over(cursor, position, true, &position, &(bool){false}, error);
    *placed = (struct placed_change){0};
    return is_found &&
           origins_find_user_frame(cursor, position, false, &position, &placed->is_users, error) &&
           describe(cursor, position, &placed->point, &placed->location, error);
}

bool cursor_place_throw(struct cursor *cursor, const struct listed_throw *throw,
                        struct point *point, struct error *error)
{
    struct position position = {0};
    if (!positions_find_start(cursor, error))
        return false;
    if (throw->how == THROWN_BY_AWAIT) {
        if (throw->task.number && !tasks_find_scheduling(cursor, throw->task, &position, error))
            return false;
        // Node has work of its own to do if the promise has been rejected already.
        bool is_users = false;
        return !position.moment.block ||
               (origins_find_user_frame(cursor, position, false, &position, &is_users, error) &&
                (!is_users || describe(cursor, position, point, NULL, error)));
    }
    bool is_found = throw->how == THROWN_AT_HIT
                        ? cursor_locate(cursor, throw->hit, &position, error)
                        : positions_first_from(cursor, throw->hit.moment, &position, error);
    if (!is_found || position.depth < throw->depth)
        return is_found;
    return origins_go_to_frame(cursor, position, position.depth - throw->depth, &position, error) &&
           describe(cursor, position, point, NULL, error);
}
