// Has a copy of the first checkpoint trace a flow, and gives the points of its operations.
#include "replayer/flow/flow.h"
#include "replayer/node/point_parts.h"
#include "replayer/node/search/state.h"

#include <stdlib.h>

// A point that counts blocks and positions needs no walk: the copy checks it as it comes there.
static bool find_moment(struct cursor *cursor, struct point point, struct moment *moment,
                        struct error *error)
{
    struct timeline_event found = {0};
    uint64_t last_block = 0;
    bool is_counted = point.part_count == INDEX + 1;
    if (!point_check_owner(point, cursor->process, cursor->thread, error) ||
        (is_counted && !cursor_find_event(cursor, point.event, &found, error)))
        return false;
    *moment =
        (struct moment){.block = found.tick + point.parts[BLOCKS], .index = point.parts[INDEX]};
    is_counted = is_counted && found.event == point.event && moment->block >= found.tick;
    if (is_counted && !cursor_await_block(cursor, moment->block, &last_block, error))
        return false;
    if (is_counted && moment->block && moment->block <= last_block)
        return true;
    struct position position;
    if (!cursor_find_point(cursor, point, &position, error))
        return false;
    *moment = position.moment;
    return true;
}

bool cursor_plan_flow(struct cursor *cursor, const struct flow_options *options,
                      struct flow_query *query, struct error *error)
{
    struct point test_start = options->test_start;
    struct timeline_event last = {0};
    *query = (struct flow_query){0};
    if (!find_moment(cursor, options->goal, &query->goal, error) ||
        (options->until && !cursor_find_event(cursor, options->until, &last, error)))
        return false;
    query->last_block = last.tick > query->goal.block + 1 ? last.tick : 0;
    if (test_start.process != cursor->process || test_start.thread != cursor->thread)
        return true;
    const struct test_span *span = point_is_test(test_start)
                                       ? thread_tests_find(cursor->tests, point_attempt(test_start))
                                       : NULL;
    query->test_block =
        timeline_find_event(cursor->timeline, span ? span->start : test_start.event).tick;
    return true;
}

static bool has_passed_start(struct replica_status status, const void *context)
{
    (void)status, (void)context;
    return true;
}

bool cursor_trace_flow(struct cursor *cursor, struct flow_query query, const char *expression,
                       struct observer observer, struct error *error)
{
    struct buffer data = {0};
    query.has_expression = expression != NULL;
    buffer_append(&data, &query, sizeof query);
    if (expression)
        buffer_append(&data, expression, strlen(expression));
    struct replica *copy = timeline_copy_before(cursor->timeline, has_passed_start, NULL,
                                                cursor->client.interrupt, error);
    struct message request = {.type = REQUEST_FLOW, .size = (uint32_t)data.size};
    bool is_traced = copy && replica_run(copy, request, data.data, observer, error);
    replica_free(copy);
    free(data.data);
    return is_traced;
}

struct point cursor_flow_point(struct cursor *cursor, uint64_t time, uint64_t event)
{
    union flow_time hit = {.bits = time};
    struct timeline_event found = timeline_find_event(cursor->timeline, event);
    while (found.event && found.tick > hit.block)
        found = timeline_find_event(cursor->timeline, found.event - 1);
    struct event_offset offset = {.event = found.event, .blocks = hit.block - found.tick};
    struct point point = node_point(cursor->process, cursor->thread, offset, NULL);
    point.parts[INDEX] = hit.index;
    point.parts[FINGERPRINT] = FINGERPRINTS + hit.loose_hash;
    point.part_count = FINGERPRINT + 1;
    return point;
}
