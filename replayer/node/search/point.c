// Converts between points and Node's clock. A point counts blocks from the thread's last event, so
// that the recorder, which counts no blocks, can name one at each event.
#include "replayer/node/point_parts.h"
#include "replayer/node/search/state.h"

struct point node_point(int process, int thread, struct event_offset offset,
                        const struct position *hit)
{
    struct point point = {.process = process,
                          .thread = thread,
                          .event = offset.event,
                          .parts[BLOCKS] = offset.blocks,
                          .part_count = INDEX + 1};
    if (hit) {
        point.parts[INDEX] = (uint32_t)hit->moment.index;
        point.parts[FINGERPRINT] = fingerprint_of(hit);
        point.part_count = FINGERPRINT + 1;
    }
    return point;
}

struct point cursor_point(const struct cursor *cursor, const struct cursor_stop *stop)
{
    struct replica_status status = replica_status(stop->replica);
    struct event_offset offset = {.event = status.event, .blocks = status.tick - status.event_tick};
    struct point point = node_point(cursor->process, cursor->thread, offset, NULL);
    point.parts[INDEX] = stop->position.moment.index;
    return point;
}

static bool is_in_users_frame(const struct position *position, uint64_t depth)
{
    return position->depth == depth && position->owner == OWNER_USER &&
           position->kind != POSITION_THROW && position->kind != POSITION_SUSPEND;
}

// The frame has a position in the block if the call began there. An `await` has none of its own, so
// the last one before it is taken.
static bool find_call_under_way(struct cursor *cursor, struct point point, uint64_t block,
                                struct position *position, struct error *error)
{
    uint64_t depth = point.parts[INDEX], instruction = point.parts[FINGERPRINT] - CALLS_UNDER_WAY;
    struct position found = {0};
    if (!depth || depth > UINT32_MAX)
        return point_fail_missing(point, error);
    ARRAY_EACH (candidate, &cursor->walked.positions)
        if (candidate->moment.block == block && is_in_users_frame(candidate, depth) &&
            (uint64_t)candidate->instruction <= instruction)
            found = *candidate;
    if (found.moment.block) {
        *position = found;
        return true;
    }
    struct step_search search = {.deepest = (uint32_t)depth, .any = true};
    return positions_first_from(cursor, (struct moment){.block = block}, &search.from, error) &&
           steps_search_back(cursor, &search, position, error) &&
           (is_in_users_frame(position, depth) || point_fail_missing(point, error));
}

static bool find_in_block(struct cursor *cursor, struct point point, uint64_t block,
                          struct position *position, struct error *error)
{
    if (!positions_walk(cursor, block, block + 1, error))
        return false;
    bool is_hit = point.part_count > FINGERPRINT;
    if (is_hit && point.parts[FINGERPRINT] >= CALLS_UNDER_WAY)
        return find_call_under_way(cursor, point, block, position, error);
    uint64_t alike = 0;
    ARRAY_EACH (candidate, &cursor->walked.positions) {
        if (candidate->moment.block != block ||
            (is_hit && !has_fingerprint(candidate, point.parts[FINGERPRINT])))
            continue;
        uint64_t index = is_hit ? alike++ : candidate->moment.index;
        if (index == point.parts[INDEX]) {
            *position = *candidate;
            return true;
        }
    }
    if (!is_hit && !point.parts[INDEX]) // a block may have no position
        return positions_first_from(cursor, (struct moment){.block = block}, position, error);
    return point_fail_missing(point, error);
}

// Fails with the divergence, if the replay has one before that block or event.
static bool check_reach(struct cursor *cursor, uint64_t block, uint64_t event, struct error *error)
{
    uint64_t last_block;
    if (!cursor_await_event(cursor, event, error) ||
        !cursor_await_block(cursor, block, &last_block, error))
        return false;
    const struct error *divergence = timeline_divergence(cursor->timeline);
    struct first_pass_state pass = timeline_first_pass(cursor->timeline);
    if (!divergence || (block <= pass.last_tick && event <= pass.last_event))
        return true;
    *error = *divergence;
    return false;
}

bool cursor_find_point(struct cursor *cursor, struct point point, struct position *position,
                       struct error *error)
{
    if (!point_check_owner(point, cursor->process, cursor->thread, error) ||
        !check_reach(cursor, 1, point.event, error))
        return false;
    if (!point.part_count)
        return cursor_blame_event(cursor, point.event, position, error);
    if (point_is_test(point)) {
        const struct test_span *span = thread_tests_find(cursor->tests, point_attempt(point));
        return span ? tests_find_edge(cursor, span, point_is_test_end(point), position, error)
                    : point_fail_missing(point, error);
    }
    struct timeline_event found;
    if (!positions_find_start(cursor, error) ||
        !cursor_find_event(cursor, point.event, &found, error))
        return false;

    uint64_t block = found.tick + point.parts[BLOCKS];
    if (found.event != point.event || !block || block < point.parts[BLOCKS])
        return point_fail_missing(point, error);
    if (!check_reach(cursor, block, point.event, error))
        return false;
    if (block > timeline_first_pass(cursor->timeline).last_tick)
        return point_fail_missing(point, error);
    if (!find_in_block(cursor, point, block, position, error))
        return false;

    // Blocks count from the thread's last event, so no later one can have come in an earlier block.
    bool has_passed_event = position->moment.block == block && position->event > point.event &&
                            timeline_find_event(cursor->timeline, position->event).tick < block;
    return !has_passed_event || point_fail_missing(point, error);
}
