// Walks one thread's lines in two runs side by side.
#include "base/hash_map.h"
#include "replayer/jvm/queries/diff/partings.h"

// Two paths meet again if they have `MEETING` steps in common, within `SIGHT` steps of parting.
enum { SIGHT = 4096, MEETING = 3, MOST_MEETINGS = 256, LONGEST_SPIN = 32 };

struct walker {
    const struct path *path;
    const index_list *lines;
    size_t at;
};

static bool has_ended(const struct walker *walker)
{
    return walker->at == walker->lines->count;
}

static const struct path_waypoint *waypoint_at(const struct walker *walker, size_t at)
{
    return path_waypoint_at(walker->path, walker->lines->items[at]);
}

static uint64_t place_at(const struct walker *walker, size_t at)
{
    return at < walker->lines->count ? waypoint_at(walker, at)->head.place : 0;
}

// A class is initialised once, by whichever test or thread needs it first. So it means nothing if
// only one run does that here.
static bool skip_initializer(struct walker *walker, const struct walker *other)
{
    const struct path_waypoint *waypoint =
        has_ended(walker) ? NULL : waypoint_at(walker, walker->at);
    if (!waypoint || !text_is(strrchr(waypoint->function, '.'), ".<clinit>"))
        return false;
    for (size_t at = 0; at < other->at; at++)
        if (waypoint_at(other, at)->head.method == waypoint->head.method)
            return false;
    for (size_t at = walker->at; at < walker->lines->count; at++)
        if (waypoint_at(walker, at)->head.method == waypoint->head.method)
            walker->at = at + 1;
    return true;
}

// The parting's steps in common stay as they are if the walkers part at once.
static void walk_to_difference(struct walker walkers[SIDES], struct parting *parting)
{
    struct walker *good = &walkers[PASSING], *bad = &walkers[FAILING];
    while (!has_ended(bad)) {
        if (place_at(good, good->at) == place_at(bad, bad->at) && !has_ended(good)) {
            parting->last_common[PASSING] = good->lines->items[good->at++];
            parting->last_common[FAILING] = bad->lines->items[bad->at++];
        } else if (!skip_initializer(good, bad) && !skip_initializer(bad, good)) {
            break;
        }
    }
    for (int side = 0; side < SIDES; side++) {
        const struct walker *walker = &walkers[side];
        parting->next[side] = has_ended(walker) ? NO_STEP_INDEX : walker->lines->items[walker->at];
    }
    parting->kind = has_ended(bad) || (has_ended(good) && good->path->is_cut) ? PARTING_NONE
                    : has_ended(good)                                         ? PARTING_END
                                                                              : PARTING_BRANCH;
}

// Gives the fewest steps in all after which the walkers meet again.
static bool find_meeting(const struct walker walkers[SIDES], size_t steps[SIDES])
{
    const struct walker *good = &walkers[PASSING], *bad = &walkers[FAILING];
    struct hash_map seen[SIDES] = {0};
    bool meets = false;
    for (size_t ahead = 0; ahead < SIGHT && !meets; ahead++) {
        // The failing path may end with the first step in common.
        size_t left = bad->lines->count - bad->at;
        size_t length = left < MEETING ? left : MEETING;
        for (int side = 0; side < SIDES && !meets; side++) {
            const struct walker *walker = side == PASSING ? good : bad;
            uint64_t places[MEETING] = {0};
            if (walker->at + ahead >= walker->lines->count)
                continue;
            for (size_t i = 0; i < length; i++)
                places[i] = place_at(walker, walker->at + ahead + i);
            const size_t *other = hash_map_find(&seen[!side], places, sizeof places);
            meets = other;
            steps[side] = ahead;
            if (other)
                steps[!side] = *other;
            else if (!hash_map_find(&seen[side], places, sizeof places))
                hash_map_set(&seen[side], places, sizeof places, ahead);
        }
    }
    hash_map_free(&seen[PASSING]);
    hash_map_free(&seen[FAILING]);
    return meets;
}

// Says whether the next steps go round a short loop, as a thread does while it waits for another.
// A loop that writes a field is doing some work.
static bool only_spins(const struct walker *walker, size_t steps)
{
    if (!steps || !walker->at || walker->path->threads.count < 2 ||
        place_at(walker, walker->at - 1) != place_at(walker, walker->at + steps - 1))
        return false;
    const struct path *path = walker->path;
    size_t first = walker->lines->items[walker->at],
           last = walker->lines->items[walker->at + steps - 1];
    bool reads = false;
    for (size_t step = first; step <= last + 1 && step < path->steps.count; step++) {
        if (path_thread_at(path, step) != path_thread_at(path, first))
            continue;
        if (path_waypoint_at(path, step)->head.kind == WAYPOINT_WRITE)
            return false;
        reads |= path_waypoint_at(path, step)->head.kind != WAYPOINT_LINE;
    }
    size_t turn = 0;
    while (place_at(walker, walker->at + turn) != place_at(walker, walker->at - 1))
        turn++;
    return reads && turn < LONGEST_SPIN;
}

// A branch that parts the runs again tells nothing new, and in a loop they may be on other turns.
static bool is_same_branch(const struct path *failing, const struct parting *a,
                           const struct parting *b)
{
    size_t one = a->last_common[FAILING], other = b->last_common[FAILING];
    if (b->kind != PARTING_BRANCH || one == NO_STEP_INDEX || other == NO_STEP_INDEX)
        return false;
    const struct path_waypoint *first = path_waypoint_at(failing, one);
    const struct path_waypoint *second = path_waypoint_at(failing, other);
    return first->head.method == second->head.method && first->head.line == second->head.line;
}

// A difference may be harmless if the passing run only works longer, as to fill a cache.
void partings_of_thread(const struct path paths[SIDES], const struct path_thread *failing,
                        struct parting *first, struct parting *later)
{
    struct walker walkers[SIDES] = {
        [PASSING] = {.path = &paths[PASSING], .lines = &failing->counterpart->lines},
        [FAILING] = {.path = &paths[FAILING], .lines = &failing->lines}};
    struct parting parting = {.last_common = {NO_STEP_INDEX, NO_STEP_INDEX}};
    *first = *later = (struct parting){0};
    for (int meetings = 0;; meetings++) {
        walk_to_difference(walkers, &parting);
        size_t steps[SIDES] = {0};
        bool meets = parting.kind == PARTING_BRANCH && meetings < MOST_MEETINGS &&
                     find_meeting(walkers, steps);
        bool spins = meets && (!steps[PASSING] || !steps[FAILING]) &&
                     only_spins(&walkers[!steps[PASSING]], steps[PASSING] + steps[FAILING]);
        if (!spins && !first->kind)
            *first = parting;
        else if (!spins)
            *later =
                is_same_branch(&paths[FAILING], first, &parting) ? (struct parting){0} : parting;
        if (!spins && !(meets && steps[PASSING] > steps[FAILING]))
            return;
        walkers[PASSING].at += steps[PASSING];
        walkers[FAILING].at += steps[FAILING];
        parting.follows_meeting = first->kind;
    }
}
