// Gives the flow that `why` follows. replayer/node/agent/flow/ traces it.
#include "replayer/flow/flow.h"
#include "replayer/node/queries/queries.h"
#include "replayer/node/target/target.h"

#include <stdlib.h>

// Only a function's parameters come before its first position.
enum { MOST_WITHOUT_TIME = 1000 };

static bool trace(struct cursor *cursor, struct flow_query query, const char *expression,
                  struct flow *flow, struct error *error)
{
    flow_free(flow);
    return cursor_trace_flow(cursor, query, expression,
                             (struct observer){.handle = flow_take, .context = flow}, error);
}

bool node_query_flow(struct target *target, const struct flow_options *options, struct flow *flow,
                     struct error *error)
{
    struct cursor *cursor = node_target(target)->cursor;
    struct flow_query query;
    if (!cursor_plan_flow(cursor, options, &query, error))
        return false;
    target->ops->catch_up(target);
    struct cursor_watchpoint path = {.anchor.moment = query.goal,
                                     .expression = options->expression};
    char *expression =
        path.expression ? node_compile_path(node_target(target), &path, error) : NULL;
    if (path.expression && !expression)
        return false;
    bool is_traced = RETRY_IF_KILLED(error, trace(cursor, query, expression, flow, error));
    free(expression);
    if (!is_traced && error->code == ERROR_OTHER && options->expression)
        error->code = ERROR_INVALID;
    bool has_goal = flow->tables[TABLE_GOAL].size; // The run may diverge after it.
    if (!has_goal)
        return is_traced && point_fail_missing(options->goal, error);
    if (!flow_check(flow, error))
        return false;
    for (uint32_t i = 1; i < flow->function_count; i++)
        if (!scripts_find(&target->scripts, flow->functions[i].script))
            flow->functions[i].script = 0;
    return true;
}

bool node_query_flow_point(struct target *target, const struct flow *flow, uint32_t operation,
                           struct point *point, struct error *error)
{
    const struct flow_operation *all = flow->operations;
    uint32_t frame = all[operation].kind == FLOW_ENTER ? operation : all[operation].frame;
    for (uint32_t at = operation; at < flow->operation_count && at - operation < MOST_WITHOUT_TIME;
         at++) {
        if (all[at].frame != frame || !all[at].time)
            continue;
        *point = cursor_flow_point(node_target(target)->cursor, all[at].time,
                                   flow_stretch_of(flow, at)->event);
        return true;
    }
    return fail(error, "that step is at no place where a debugger can pause");
}
