// The table through which shared code replays and debugs Java, and the groups that it is made of.
#pragma once

#include "replayer/runtime.h"

extern const struct runtime_ops jvm_runtime;

extern const struct start_ops jvm_start_ops;
extern const struct timeline_ops jvm_timeline_ops;
extern const struct target_ops jvm_target_ops;
extern const struct failure_ops jvm_failure_ops;
extern const struct query_ops jvm_query_ops;

extern const struct response_shapes jvm_responses;
