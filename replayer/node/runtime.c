#include "replayer/node/runtime.h"

const struct runtime_ops node_runtime = {
    .title = "Node",
    .timeline = &node_timeline_ops,
};
