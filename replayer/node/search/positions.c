// Finds the positions of blocks, by having a copy walk over them, and gives processes that are
// parked at one.
#include "replayer/node/search/state.h"

#include <stdlib.h>
#include <string.h>

// These are far above what the widest window holds, unless a process is making them up.
enum { MAX_POSITIONS = 2 << 20, MAX_FRAMES = 1 << 20 };

// A search wants only the first or the last few, and a hot loop may give millions.
enum { HITS_KEPT = 2048 };

struct collector {
    struct window *window;
    size_t most;
    _Atomic uint64_t *progress; // or NULL
};

static void collect_position(void *context, struct message response, const void *data)
{
    struct collector *collector = context;
    struct window *window = collector->window;
    position_list *list = &window->positions;
    if (response.type == RESPONSE_PROGRESS && collector->progress)
        *collector->progress = response.progress.tick;
    if (response.type != RESPONSE_POSITION)
        return;
    struct position position;
    memcpy(&position, data, sizeof position);
    if (position.moment.block < window->from || position.moment.block >= window->until)
        return;
    if (list->count >= collector->most && window->keeps_first) {
        window->until = position.moment.block + (position.moment.block == window->from);
        return;
    }
    if (list->count == 2 * collector->most) {
        uint64_t whole = list->items[collector->most - 1].moment.block + 1;
        window->from = whole < position.moment.block ? whole : position.moment.block;
        list->count = collector->most;
        memmove(list->items, list->items + list->count, list->count * sizeof *list->items);
    }
    ARRAY_PUSH(list, position);
}

static bool run_collecting(struct replica *copy, struct message request, const void *data,
                           struct collector collector, struct error *error)
{
    collector.window->positions.count = 0;
    bool fine =
        copy &&
        replica_run(copy, request, data,
                    (struct observer){.handle = collect_position, .context = &collector}, error);
    replica_free(copy);
    return fine;
}

bool positions_collect_hits(struct replica *copy, struct message request, const void *data,
                            struct window *window, _Atomic uint64_t *progress, struct error *error)
{
    struct collector collector = {.window = window, .most = HITS_KEPT, .progress = progress};
    return run_collecting(copy, request, data, collector, error);
}

struct replica *positions_visit(struct cursor *cursor, struct moment moment, struct error *error)
{
    const struct cursor_stop *present = &cursor->present;
    if (present->replica && same_moment(moment, present->position.moment) &&
        !replica_is_lost(present->replica))
        return replica_fork(present->replica, error);
    struct replica *replica = cursor_reach(cursor, moment.block, error);
    if (!replica ||
        replica_park(replica, (struct message){.type = REQUEST_SEEK, .index = moment.index}, error))
        return replica;
    replica_free(replica);
    return NULL;
}

bool positions_walk(struct cursor *cursor, uint64_t from, uint64_t until, struct error *error)
{
    struct window *window = &cursor->walked;
    if (window->from < until && until <= window->until)
        return true;
    window->from = from;
    window->until = until;
    struct replica *copy =
        cursor_configure(cursor, cursor_reach(cursor, from, error), FOR_WALKING, error);
    if (run_collecting(
            copy,
            (struct message){.type = REQUEST_WALK, .walk = {.until = until, .deepest = UINT32_MAX}},
            NULL, (struct collector){.window = window, .most = MAX_POSITIONS}, error))
        return true;
    window->from = window->until = 0;
    return false;
}

static void collect_frame(void *context, struct message response, const void *data)
{
    frame_list *frames = context;
    struct node_frame frame;
    if (response.type != RESPONSE_FRAME || frames->count == MAX_FRAMES)
        return;
    memcpy(&frame, data, sizeof frame);
    ARRAY_PUSH(frames, frame);
}

bool positions_read_frames(struct cursor *cursor, const struct position *position,
                           frame_list *frames, struct replica_status *status, struct error *error)
{
    struct replica *copy = cursor_configure(
        cursor, positions_visit(cursor, position->moment, error), FOR_WALKING, error);
    frames->count = 0;
    if (copy && status)
        *status = replica_status(copy);
    bool fine =
        copy && replica_run(copy, (struct message){.type = REQUEST_FRAMES}, NULL,
                            (struct observer){.handle = collect_frame, .context = frames}, error);
    replica_free(copy);
    if (fine && !frames->count) // An empty script has no frame.
        ARRAY_PUSH(frames, (struct node_frame){.hidden = true});
    return fine;
}

bool positions_first_from(struct cursor *cursor, struct moment moment, struct position *position,
                          struct error *error)
{
    for (uint64_t block = moment.block, last_block;; block = cursor->walked.until) {
        if (!cursor_await_block(cursor, block, &last_block, error))
            return false;
        if (block > last_block)
            break;
        if (!positions_walk(cursor, block, block + 1, error))
            return false;
        ARRAY_EACH (candidate, &cursor->walked.positions) {
            if (!is_before(candidate->moment, moment) && candidate->kind != POSITION_THROW) {
                *position = *candidate;
                return true;
            }
        }
    }
    if (!positions_find_end(cursor, error))
        return false;
    *position = cursor->end;
    return true;
}

// As with --inspect-brk, the run starts where Node's own start-up ends.
bool positions_find_start(struct cursor *cursor, struct error *error)
{
    if (cursor->start.moment.block)
        return true;
    if (!cursor_await_block(cursor, 1, &(uint64_t){0}, error))
        return false;
    struct replica *copy = timeline_approach(cursor->timeline, 1, cursor->client.interrupt, error);
    struct message request = {.type = REQUEST_SCAN,
                              .scan = {.until = END_OF_TIME, .mode = SCAN_PROGRAM}};
    struct window window = {.from = 1, .until = END_OF_TIME};
    bool fine = positions_collect_hits(copy, request, NULL, &window, NULL, error);
    struct position hit = {.moment.block = 1}, start;
    if (window.positions.count)
        hit = *window.positions.items;
    free(window.positions.items);
    if (!fine || !cursor_locate(cursor, hit, &start, error))
        return false;
    cursor->start = start;
    return true;
}

bool positions_resolve_hit(struct cursor *cursor, struct position hit, struct moment earliest,
                           struct position *position, struct error *error)
{
    uint64_t block = hit.moment.block, alike = 0;
    if (!positions_walk(cursor, block, block + 1, error))
        return false;
    ARRAY_EACH (candidate, &cursor->walked.positions) {
        if (is_before(candidate->moment, earliest) || !is_hit_of(&hit, candidate))
            continue;
        if (alike++ == hit.moment.index) {
            *position = *candidate;
            return true;
        }
    }
    return positions_first_from(
        cursor, block == earliest.block ? earliest : (struct moment){.block = block}, position,
        error);
}

bool cursor_locate(struct cursor *cursor, struct position hit, struct position *position,
                   struct error *error)
{
    return positions_resolve_hit(cursor, hit, (struct moment){0}, position, error);
}

bool positions_last_up_to(struct cursor *cursor, uint64_t block, struct position *last,
                          struct error *error)
{
    *last = (struct position){0};
    // An empty loop goes through blocks without coming to a position.
    enum { GROWTH = 4, WIDEST_WINDOW = 256 << 10 };
    for (uint64_t width = 1; !last->moment.block; width *= width < WIDEST_WINDOW ? GROWTH : 1) {
        if (!block)
            return fail(error, "the recording has no place to pause at");
        if (!positions_walk(cursor, block > width ? block + 1 - width : 1, block + 1, error))
            return false;
        ARRAY_EACH (position, &cursor->walked.positions)
            if (position->kind != POSITION_THROW && position->moment.block <= block)
                *last = *position;
        block = cursor->walked.from - 1;
    }
    return true;
}

bool positions_find_end(struct cursor *cursor, struct error *error)
{
    uint64_t block;
    return cursor_await_block(cursor, END_OF_TIME, &block, error) &&
           (cursor->end.moment.block || positions_last_up_to(cursor, block, &cursor->end, error));
}
