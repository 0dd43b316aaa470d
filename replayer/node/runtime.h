// The table through which shared code replays and debugs Node, and the groups that it is made of.
#pragma once

#include "replayer/runtime.h"

extern const struct runtime_ops node_runtime;

extern const struct start_ops node_start_ops;
extern const struct timeline_ops node_timeline_ops;
extern const struct target_ops node_target_ops;
extern const struct failure_ops node_failure_ops;
extern const struct query_ops node_query_ops;

extern const struct response_shapes node_responses;

// Gives a Worker's number, from 1, or 0 if the thread is no Worker.
size_t node_worker_number(const struct process *process, int thread);
