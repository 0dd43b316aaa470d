#include "replayer/jvm/runtime.h"

const struct runtime_ops jvm_runtime = {
    .name = "java",
    .title = "Java",
    .timeline = &jvm_timeline_ops,
    .target = &jvm_target_ops,
    .start = &jvm_start_ops,
    .failures = &jvm_failure_ops,
    .queries = &jvm_query_ops,
};
