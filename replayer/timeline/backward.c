// Each backward move is a search for the last position before the present that fits, in windows
// that grow towards the start.
#include "replayer/timeline/scouts.h"

#include <stdlib.h>

// Most steps end within a few blocks. A walk costs microseconds a position, so its windows stay
// small. One that sees only some functions runs the rest at full speed.
enum { FIRST_WINDOW = 128, WINDOW_GROWTH = 4, WIDEST_WALK = 16 << 10, WIDEST_SELECTIVE = 64 << 20 };

// A step over that has come this far is inside a long call, and only the callers matter.
enum { SELECTIVE_BEYOND = 512 };

struct step_search {
    enum back_move move;
    struct moment before;
    uint32_t deepest;
    struct position candidate; // where the step ends, if the position before it agrees
    bool has_candidate, found;
    bool sighted;   // the candidate's index is not known
    size_t skipped; // positions between the candidate and the present
};

// The runtime's rule for where a step pauses.
static bool step_pauses_at(const struct position *position, const struct position *previous)
{
    return position->depth != previous->depth || position->statement != previous->statement ||
           position->instruction == previous->instruction || previous->kind == POSITION_SUSPEND;
}

// Takes the positions latest first.
static void consider(struct step_search *search, const struct position *position, bool sighted)
{
    if (!sighted && !is_before(position->moment, search->before))
        return;
    bool fits =
        !position->hidden && position->depth <= search->deepest && position->kind != POSITION_THROW;
    if (fits && search->has_candidate && step_pauses_at(&search->candidate, position)) {
        search->found = true;
        return;
    }
    search->skipped += search->has_candidate == fits || position->kind == POSITION_SUSPEND;
    if (!fits)
        return;
    search->candidate = *position;
    search->sighted = sighted;
    search->has_candidate = position->kind != POSITION_SUSPEND;
    search->found =
        search->has_candidate && (search->move == BACK_OUT || position->kind == POSITION_RETURN ||
                                  position->kind == POSITION_DEBUGGER);
}

static void consider_all(struct step_search *search, const position_list *positions, bool sighted,
                         uint64_t until)
{
    for (size_t i = positions->count; i-- && !search->found;)
        if (positions->items[i].moment.block < until)
            consider(search, &positions->items[i], sighted);
}

static bool search_windows(struct timeline *timeline, struct step_search *search,
                           struct error *error)
{
    function_list callers = {0};
    position_list sightings = {0};
    uint64_t first = timeline->start.moment.block, until = search->before.block + 1;
    bool fine = true;
    for (uint64_t width = FIRST_WINDOW; fine && !search->found && until > first;) {
        bool selective =
            search->move != BACK_INTO && search->before.block >= until + SELECTIVE_BEYOND;
        uint64_t from = until - first > width ? until - width : first;
        if (selective) {
            fine =
                (callers.count || functions_on_stack(timeline, &callers, error)) &&
                walk_functions(timeline, from, until, &callers, search->deepest, &sightings, error);
            search->skipped++;
        } else {
            fine = walk_window(timeline, from, until, error);
            from = timeline->walked.from;
        }
        if (!fine)
            break;
        consider_all(search, selective ? &sightings : &timeline->walked.positions, selective,
                     until);
        timeline->progress = until = from;
        if (width < (selective ? WIDEST_SELECTIVE : WIDEST_WALK))
            width *= WINDOW_GROWTH;
    }
    free(callers.items);
    free(sightings.items);
    return fine;
}

// Looks up the sightings of one block among its positions, in order, and keeps the last that lies
// between `*latest` and `before`.
static bool match_block(struct timeline *timeline, const struct position *sightings, size_t count,
                        struct moment before, struct position *latest, struct error *error)
{
    uint64_t block = sightings->moment.block;
    if (!walk_window(timeline, block, block + 1, error))
        return false;
    ARRAY_EACH (position, &timeline->walked.positions) {
        if (!count || !is_sighting_of(sightings, position))
            continue;
        if (is_before(position->moment, before) && is_before(latest->moment, position->moment))
            *latest = *position;
        sightings += count > 1;
    }
    return true;
}

static bool find_step(struct timeline *timeline, enum back_move move, struct position *target,
                      bool *adjacent, struct error *error)
{
    uint32_t depth = timeline->now.depth;
    struct step_search search = {move, timeline->now.moment,
                                 move == BACK_INTO ? UINT32_MAX : depth - (move == BACK_OUT)};
    if (!search_windows(timeline, &search, error))
        return false;
    *adjacent = search.has_candidate && !search.skipped;
    if (search.has_candidate && search.sighted)
        return match_block(timeline, &search.candidate, 1, search.before, target, error);
    if (search.has_candidate && is_before(target->moment, search.candidate.moment))
        *target = search.candidate;
    return true;
}

// Moves `*target` up to the last of the sightings that lies between it and the present.
static bool match_latest(struct timeline *timeline, const position_list *sightings, uint64_t first,
                         struct position *target, struct error *error)
{
    for (size_t end = sightings->count, begin = end; end; end = begin) {
        uint64_t block = sightings->items[end - 1].moment.block;
        if (block < first || block < target->moment.block || block > timeline->now.moment.block)
            break;
        while (begin && sightings->items[begin - 1].moment.block == block)
            begin--;
        if (!match_block(timeline, sightings->items + begin, end - begin, timeline->now.moment,
                         target, error))
            return false;
    }
    return true;
}

// Moves `*target` up to the last place after it where the debugger would have paused anyway.
static bool find_pause(struct timeline *timeline, struct position *target, struct error *error)
{
    position_list sightings = {0};
    bool fine = true;
    for (uint64_t until = timeline->now.moment.block + 1; fine && until > target->moment.block;) {
        struct checkpoint checkpoint = checkpoints_before(&timeline->checkpoints, until - 1);
        struct replica *scout = replica_fork(checkpoint.replica, error);
        if (!scout ||
            !timeline->client.brief(timeline->client.context, scout, FOR_PAUSING, error)) {
            replica_free(scout);
            fine = false;
            break;
        }
        fine = scan(timeline, scout, SCAN_ALL, until, &sightings, error) &&
               match_latest(timeline, &sightings, checkpoint.reach, target, error);
        if (fine)
            timeline->progress = until = checkpoint.reach;
    }
    free(sightings.items);
    return fine;
}

static bool undo_step(struct timeline *timeline, enum back_move move, struct position *target)
{
    const struct step *last =
        timeline->steps.count ? &timeline->steps.items[timeline->steps.count - 1] : NULL;
    struct moment now = timeline->now.moment;
    if (!last || last->twin != move || last->to.block != now.block || last->to.index != now.index) {
        timeline->steps.count = 0;
        return false;
    }
    *target = last->from;
    timeline->steps.count--;
    return true;
}

bool timeline_back(struct timeline *timeline, enum back_move move, struct error *error)
{
    struct position target = timeline->start;
    bool adjacent = false;
    return (undo_step(timeline, move, &target) || move == BACK_TO_PAUSE ||
            find_step(timeline, move, &target, &adjacent, error)) &&
           (adjacent || find_pause(timeline, &target, error)) &&
           timeline_go_to(timeline, target, error);
}
