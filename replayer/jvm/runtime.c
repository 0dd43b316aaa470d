#include "replayer/jvm/runtime.h"

const struct runtime_ops jvm_runtime = {
    .title = "Java",
    .timeline = &jvm_timeline_ops,
};
