// Finds the lines that one call has run, by a search back from the present to that call's entry.
#include "replayer/jvm/target/target.h"

#include <stdlib.h>

// A search goes on to no earlier range once it has had this many hits.
enum { PATIENCE = 50000 };

// A search takes ever earlier ranges, and goes forwards through each. So a line of the range under
// way may turn out to be from an earlier call, and only those of the ranges before are sure.
struct trail_search {
    struct jvm_target *jvm;
    struct jvm_search search;
    struct jvm_hit frame;
    uint64_t start_key; // the search ends at the last hit of this in that frame
    uint64_t last_event, hit_count;
    location_list *locations;
    size_t sure_count;
};

static void add_line(struct trail_search *trail, const struct candidate_stop *candidate)
{
    struct location location =
        jvm_location(jvm_source_at(trail->jvm, candidate->source), candidate->hit.line);
    ARRAY_EACH (known, trail->locations)
        if (known->spot.line == location.spot.line)
            return;
    ARRAY_PUSH(trail->locations, location);
}

static bool take_candidate(void *context, const struct candidate_stop *candidate)
{
    struct trail_search *trail = context;
    const struct jvm_hit *hit = &candidate->hit;
    if (hit->point.event < trail->last_event)
        trail->sure_count = trail->locations->count;
    trail->last_event = hit->point.event;
    if (++trail->hit_count > PATIENCE)
        trail->search.earliest = END_OF_TIME;
    if (hit->tid != trail->frame.tid || hit->depth != trail->frame.depth ||
        key_beside(hit->point.key, KEY_NONE, 0) != key_beside(trail->start_key, KEY_NONE, 0))
        return false;
    if (hit->point.key == trail->start_key)
        trail->locations->count = trail->sure_count;
    if (kind_of_key(hit->point.key) == KEY_BYTECODE && hit->begins_line && hit->line > 0)
        add_line(trail, candidate);
    return hit->point.key == trail->start_key;
}

// Moves the point back to the last hit of that kind at the method's start, or else zeroes it.
static bool search_to_start(struct trail_search *trail, enum key_kind kind, struct jvm_point *point,
                            struct error *error)
{
    uint64_t keys[] = {key_beside(trail->frame.point.key, kind, 0),
                       key_beside(trail->frame.point.key, KEY_LINES, 0)};
    trail->start_key = *keys;
    trail->sure_count = trail->locations->count;
    trail->search = (struct jvm_search){.from = *point,
                                        .backwards = true,
                                        .step = NO_STEP,
                                        .keys = {.items = keys, .count = COUNT_OF(keys)},
                                        .stops = take_candidate,
                                        .context = trail};
    struct candidate_stop found;
    bool fine = jvm_search_history(trail->jvm->history, &trail->search, &found, error);
    *point = found.hit.point;
    jvm_candidate_free(&found);
    trail->search.keys = (key_list){0};
    return fine;
}

// To watch entries makes HotSpot interpret everything, so most of the way is gone with a breakpoint
// on the first bytecode. The entry comes just before that, unless a loop starts there. In a
// redefined method the key of that bytecode may stand for a later one.
bool jvm_op_trail(struct target *target, struct frame_id frame, struct call_trail *trail,
                  struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_stop *present = jvm_present(jvm);
    struct step_origin origin = {0};
    bool fine = jvm_find_origin(jvm, jvm_stop_frame(present, frame), &origin, error);
    free(origin.keys.items);
    if (!fine || !origin.here.depth)
        return fine && fail_as(error, ERROR_INVALID, "there is no such frame");
    struct trail_search search = {.jvm = jvm, .frame = origin.here, .locations = &trail->locations};
    struct jvm_point point = present->point;
    bool is_at_start = !index_of_key(origin.here.point.key);
    trail->locations.count = 0;
    if (is_at_start && point.key == key_beside(origin.here.point.key, KEY_ENTRY, 0))
        return true;
    fine = (is_at_start || origin.here.has_moved ||
            search_to_start(&search, KEY_BYTECODE, &point, error)) &&
           (!point.event || search_to_start(&search, KEY_ENTRY, &point, error));
    trail->is_partial = !point.event;
    return fine;
}
