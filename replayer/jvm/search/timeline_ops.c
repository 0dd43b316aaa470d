// How a timeline runs a JVM. A tick is an event.
#include "replayer/timeline/timeline_ops.h"
#include "replayer/jvm/protocol.h"
#include "replayer/jvm/runtime.h"

enum { MOST_CHECKPOINTS = 64 };

static struct message run_segment(uint64_t milliseconds)
{
    return (struct message){.type = JVM_REQUEST_RUN_SEGMENT,
                            .run = {.until = END_OF_TIME, .milliseconds = milliseconds}};
}

static struct message run_to(uint64_t event, uint64_t milliseconds)
{
    return (struct message){.type = JVM_REQUEST_RUN,
                            .run = {.until = event, .milliseconds = milliseconds}};
}

static bool fail_empty(const struct process *process, struct error *error)
{
    return fail(error, "the recording of process %d ends before its JVM has started", process->id);
}

const struct timeline_ops jvm_timeline_ops = {
    .run_segment = run_segment,
    .run_to = run_to,
    .most_checkpoints = MOST_CHECKPOINTS,
    .fail_empty = fail_empty,
};
