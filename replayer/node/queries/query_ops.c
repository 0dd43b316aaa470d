#include "replayer/node/queries/queries.h"
#include "replayer/node/runtime.h"

const struct query_ops node_query_ops = {
    .options_variable = "NODE_OPTIONS",
    .flags_with_value = " -r --require --import --loader --experimental-loader -C --conditions"
                        " --env-file --test-reporter --test-name-pattern -e --eval -p --print ",
    .builtin_url_prefix = "node:",
    .is_users_url = js_url_is_users,

    .stack = node_query_stack,
    .heap = node_query_heap,
    .has_heap_snapshots = true,
    .other_stacks = node_query_other_stacks,
    .changes = node_query_changes,
    .throws = node_query_throws,
    .evaluate = node_query_evaluate,
    .flow = node_query_flow,
    .flow_point = node_query_flow_point,
    .read_ending = node_query_read_ending,
    .describe_exit = node_query_describe_exit,
    .log = node_query_log,
    .trace = node_query_trace,
    .coverage = node_query_coverage,
    .waiting = node_query_waiting,
    .find_line = node_query_find_line,
    .sends = node_query_sends,
    .traffic = node_query_traffic,
    .diff = node_query_diff,
    .profile = node_query_profile,
};
