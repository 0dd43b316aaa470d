// Finds a change of something that lies in an object. The user named it at the *anchor*, but it has
// to be watched in a process that has yet to come there.
//
// So each window takes two copies that get the same requests, and therefore allocate the same
// objects in the same order. The first runs to the anchor and finds the object's number. The second
// watches the object with that number from when it is made.
//
// Optimised code can be watched only between blocks, where a change that was undone leaves no
// trace. So once a change is found at full speed, the way to it is gone over again in the
// interpreter.
#include "base/clock.h"
#include "replayer/node/search/state.h"

#include <string.h>
#include <sys/param.h>

// In its first window a search looks at every position, and after that at the start of every block.
enum { NEAR_BLOCKS = 2048, GROWTH = 8, MARGINS_EARLY = 2, LATEST_MARGINS = 1 << 20 };

struct heap_search {
    struct cursor *cursor;
    const struct cursor_watchpoint *watchpoint;
    struct watch_target target;
    struct change_search search;

    uint64_t from, until; // the window
    bool each_position, is_thorough;
    bool wants_block; // of a change, and not its position
    uint64_t margin, clock;
    struct answer change;
    const struct observer *lister; // gets every change from the window's start on; or NULL
};

bool heap_watch_resolve(struct replica *copy, const struct cursor_watchpoint *watchpoint,
                        struct watch_target *target, struct error *error)
{
    struct answer answer = {.type = RESPONSE_WATCH_TARGET, .data = target, .size = sizeof *target};
    struct message request = {.type = REQUEST_FIND_TARGET,
                              .size = (uint32_t)strlen(watchpoint->expression),
                              .frame = watchpoint->frame};
    return replica_ask(copy, request, watchpoint->expression, &answer, error) &&
           (answer.given || fail(error, "there is no such frame"));
}

static enum outcome send_request(struct heap_search *heap, struct replica *copy,
                                 struct message request, struct error *error)
{
    return replica_request(
        copy, request, NULL,
        (struct observer){.handle = replica_take_answer, .context = &heap->change}, error);
}

// Runs slowly, and looks at every position.
static enum outcome walk_to(struct heap_search *heap, struct replica *copy, uint64_t block,
                            struct error *error)
{
    if (block <= replica_status(copy).tick)
        return OUTCOME_PARKED;
    struct message request = {.type = REQUEST_RUN_EXACT,
                              .run_exact = {.until = block, .watches_positions = true}};
    return send_request(heap, copy, request, error);
}

// Runs at full speed, and sets `*late` if the copy has passed the block.
static enum outcome run_to(struct heap_search *heap, struct replica *copy, uint64_t block,
                           bool *late, struct error *error)
{
    uint64_t now = replica_status(copy).tick;
    if (block <= now)
        return OUTCOME_PARKED;
    if (block - now > MARGINS_EARLY * heap->margin) {
        enum outcome outcome = send_request(
            heap, copy,
            (struct message){.type = REQUEST_RUN_NEAR, .run_near.until = block - heap->margin},
            error);
        *late = outcome == OUTCOME_ENDED ||
                (outcome == OUTCOME_PARKED && replica_status(copy).tick >= block);
        if (*late || outcome != OUTCOME_PARKED)
            return *late ? OUTCOME_ENDED : outcome;
    }
    return send_request(
        heap, copy, (struct message){.type = REQUEST_RUN_EXACT, .run_exact.until = block}, error);
}

// The object is made in the first blocks if it is not there yet, so only those must be alike.
static enum outcome run_listing_copy(struct heap_search *heap, struct replica *copy, bool watches,
                                     bool *late, struct error *error)
{
    enum { BLOCKS_ALIKE = 64 };
    struct change_listing listing = {.anchor = heap->watchpoint->anchor.moment};
    struct observer observer = watches ? *heap->lister : (struct observer){0};
    if (!listings_walk(copy, listing, MIN(heap->from + BLOCKS_ALIKE, listing.anchor.block),
                       observer, error))
        return OUTCOME_FAILED;
    enum outcome outcome =
        watches ? OUTCOME_PARKED : run_to(heap, copy, listing.anchor.block, late, error);
    if (outcome != OUTCOME_PARKED)
        return outcome;
    if (!listings_walk_to_anchor(copy, listing, observer, error))
        return OUTCOME_FAILED;
    return watches ? OUTCOME_STOPPED : OUTCOME_PARKED;
}

// Both copies get the same requests up to the anchor's block, in which both look at every position.
static enum outcome run_copy(struct heap_search *heap, struct replica *copy, bool watches,
                             bool *late, struct error *error)
{
    if (heap->lister)
        return run_listing_copy(heap, copy, watches, late, error);
    struct moment anchor = heap->watchpoint->anchor.moment;
    enum outcome outcome = OUTCOME_PARKED;
    if (heap->each_position && heap->from < anchor.block)
        outcome = walk_to(heap, copy, MIN(heap->until, anchor.block), error);
    if (outcome == OUTCOME_PARKED)
        outcome = run_to(heap, copy, anchor.block, late, error);
    if (outcome != OUTCOME_PARKED)
        return outcome;
    if (!watches)
        return send_request(heap, copy,
                            (struct message){.type = REQUEST_SEEK, .index = anchor.index}, error);

    outcome = walk_to(heap, copy, anchor.block + 1, error);
    if (outcome != OUTCOME_PARKED)
        return outcome;
    if (!heap->each_position)
        return send_request(
            heap, copy, (struct message){.type = REQUEST_RUN_NEAR, .run_near.until = END_OF_TIME},
            error);
    outcome = run_to(heap, copy, heap->from, late, error);
    return outcome == OUTCOME_PARKED ? walk_to(heap, copy, heap->until, error) : outcome;
}

static bool run_new_copy(struct heap_search *heap, struct replica *base, bool watches, bool *late,
                         struct error *error)
{
    struct watch_target target = heap->target;
    struct moment before_window = {.block = heap->from - 1, .index = END_OF_TIME};
    struct moment after = heap->search.after;
    if (!watches)
        memset(target.objects, 0, sizeof target.objects);
    target.after = is_before(after, before_window) ? before_window : after;
    target.up_to = heap->search.up_to;
    target.wants_first = heap->search.wants_first;
    target.is_thorough = heap->is_thorough;
    struct message track = {.type = REQUEST_TRACK,
                            .size = sizeof target,
                            .track = {.until = watches ? heap->until : 0, .clock = heap->clock}};
    struct replica *copy = replica_fork(base, error);
    enum outcome outcome = copy && replica_run(copy, track, &target, (struct observer){0}, error)
                               ? run_copy(heap, copy, watches, late, error)
                               : OUTCOME_FAILED;
    bool has_arrived = watches ? outcome == OUTCOME_STOPPED || outcome == OUTCOME_ENDED
                               : outcome == OUTCOME_PARKED;
    bool fine = has_arrived && !*late;
    if (!fine)
        replica_fail_unexpected(outcome, error);
    else if (!watches)
        fine = heap_watch_resolve(copy, heap->watchpoint, &heap->target, error);
    replica_free(copy);
    return fine;
}

static bool watch_window(struct heap_search *heap, uint64_t from, uint64_t until,
                         bool each_position, struct moment *change, struct error *error)
{
    struct cursor *cursor = heap->cursor;
    cursor->progress = from;
    heap->from = from;
    heap->until = until;
    heap->each_position = each_position;
    heap->clock = (uint64_t)(steady_ms() + 1) * 1000000;
    heap->change = (struct answer){.type = RESPONSE_CHANGE};
    struct replica *base =
        cursor_reach(cursor, MIN(from, heap->watchpoint->anchor.moment.block), error);
    bool fine = false, late = true;
    for (uint64_t margins = 1; base && late && margins <= LATEST_MARGINS; margins *= GROWTH) {
        heap->margin = margins * timeline_margin(cursor->timeline);
        late = false;
        fine = run_new_copy(heap, base, false, &late, error) &&
               run_new_copy(heap, base, true, &late, error);
    }
    replica_free(base);
    struct moment found = {.block = heap->change.response.change.tick,
                           .index = heap->change.response.change.index};
    bool plausible = heap->change.given && found.block >= from && found.block <= until;
    *change = plausible ? found : (struct moment){0};
    if (!fine || change->index != END_OF_TIME || each_position || heap->wants_block)
        return fine;
    return watch_window(heap, change->block, change->block + 1, true, change, error);
}

// Replaces `*change`, if there is one, with any nearer change in the blocks that ran at full speed.
static bool find_undone_change(struct heap_search *heap, struct moment *change, struct error *error)
{
    struct change_search search = heap->search;
    uint64_t from = search.after.block, until = search.up_to.block + 1;
    if (until - from <= NEAR_BLOCKS)
        return true;
    if (search.wants_first) {
        from += NEAR_BLOCKS;
        until = change->block ?: until;
    } else {
        from = change->block ? change->block + (change->index > 0) : from;
        until -= NEAR_BLOCKS;
    }
    struct moment undone = {0};
    heap->is_thorough = true;
    if (from < until && !watch_window(heap, from, until, false, &undone, error))
        return false;
    if (undone.block)
        *change = undone;
    return true;
}

bool heap_watch_search(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                       struct watch_target target, struct change_search search,
                       struct moment *change, struct error *error)
{
    struct heap_search heap = {
        .cursor = cursor, .watchpoint = watchpoint, .target = target, .search = search};
    uint64_t first = search.after.block, end = search.up_to.block + 1;
    *change = (struct moment){0};
    for (uint64_t width = NEAR_BLOCKS; !change->block && first < end; width *= GROWTH) {
        bool is_near = width == NEAR_BLOCKS;
        uint64_t size = search.wants_first && !is_near ? end - first : MIN(width, end - first);
        uint64_t from = search.wants_first ? first : end - size;
        if (!watch_window(&heap, from, from + size, is_near, change, error))
            return false;
        if (search.wants_first)
            first += size;
        else
            end -= size;
    }
    if (!find_undone_change(&heap, change, error))
        return false;
    if (is_before(search.up_to, *change) || !is_before(search.after, *change))
        *change = (struct moment){0};
    return true;
}

// To look at each of the user's positions is slow, so that begins shortly before the first change.
bool heap_watch_list(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                     struct watch_target target, struct observer observer, struct error *error)
{
    struct moment anchor = watchpoint->anchor.moment, first;
    struct heap_search heap = {
        .cursor = cursor,
        .watchpoint = watchpoint,
        .target = target,
        .search = {.after = cursor->start.moment, .up_to = anchor, .wants_first = true},
        .is_thorough = true,
        .wants_block = true};
    if (!watch_window(&heap, heap.search.after.block, anchor.block + 1, false, &first, error))
        return false;
    if (!first.block)
        return true;
    heap.lister = &observer;
    heap.search.wants_first = false;
    uint64_t from = MAX(MIN(first.block, anchor.block) - 1, heap.search.after.block);
    return watch_window(&heap, from, END_OF_TIME, true, &first, error);
}
