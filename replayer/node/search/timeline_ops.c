// How a timeline runs a thread of Node. A tick is a block.
#include "replayer/timeline/timeline_ops.h"
#include "replayer/node/protocol.h"
#include "replayer/node/runtime.h"
#include "replayer/node/thread_tests.h"

#include <stdlib.h>

// This many put any point of a run within 1% of a checkpoint.
enum { MOST_CHECKPOINTS = 200 };

static struct message run_segment(uint64_t milliseconds)
{
    return (struct message){.type = REQUEST_RUN_SEGMENT, .run.milliseconds = milliseconds};
}

static struct message run_to(uint64_t block, uint64_t milliseconds)
{
    (void)milliseconds;
    return (struct message){.type = REQUEST_RUN_EXACT, .run_exact.until = block};
}

static struct message run_near(uint64_t block)
{
    return (struct message){.type = REQUEST_RUN_NEAR, .run_near.until = block};
}

static bool fail_empty(const struct process *process, struct error *error)
{
    (void)process;
    return fail(error, "the recording ends before any JavaScript ran");
}

static void free_tests(void *tests)
{
    thread_tests_free(tests);
    free(tests);
}

// A search for failures finds the tests itself, so it reads none.
static void *read_tests(struct reader *reader, const struct process *process, int thread,
                        enum image_purpose purpose, struct error *error)
{
    struct thread_tests *tests = allocate(sizeof *tests);
    if (purpose == TO_FIND_FAILURES || thread_tests_read(tests, reader, process->id, thread, error))
        return tests;
    free_tests(tests);
    return NULL;
}

static bool follow_tests(void *tests, struct replica *replica, struct error *error)
{
    return replica_follow_tests(replica, tests, error);
}

const struct timeline_ops node_timeline_ops = {
    .run_segment = run_segment,
    .run_to = run_to,
    .run_near = run_near,
    .most_checkpoints = MOST_CHECKPOINTS,
    .details_type = RESPONSE_ACTIVITY,
    .needs_first_pass = true,
    .fail_empty = fail_empty,
    .open = read_tests,
    .close = free_tests,
    .prepare = follow_tests,
};
