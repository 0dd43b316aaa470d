#include "replayer/node/runtime.h"

const struct runtime_ops node_runtime = {
    .name = "node",
    .title = "Node",
    .target = &node_target_ops,
    .timeline = &node_timeline_ops,
    .start = &node_start_ops,
    .failures = &node_failure_ops,
    .queries = &node_query_ops,
};

size_t node_worker_number(const struct process *process, int thread)
{
    ARRAY_EACH (worker, &process->workers)
        if (worker->thread == thread)
            return (size_t)(worker - process->workers.items) + 1;
    return 0;
}
