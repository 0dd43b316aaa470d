// Tells which blocks the chosen functions go through, so that two runs can be compared.
#include "replayer/node/agent/chosen.h"

// The agent waits for reprise after each piece, so that reprise never holds more than one.
enum { BLOCKS_PER_PIECE = 4096 };

static bool note_block(const struct followed_function *function, int slot, uint64_t block)
{
    static struct task last_task;
    static unsigned count;
    struct node_status place = {0};
    describe_task(&place);
    struct path_block stride = {.function = function->number,
                                .slot = (uint32_t)slot,
                                .task = place.task,
                                .begins_task = place.task.series != last_task.series ||
                                               place.task.number != last_task.number,
                                .event_offset = event_offset_of(block)};
    memcpy(stride.scheduled, place.scheduled, sizeof stride.scheduled);
    last_task = place.task;
    respond(RESPONSE_PATH, &stride, sizeof stride);
    if (++count % BLOCKS_PER_PIECE == 0)
        await_go_on();
    return false;
}

void trace_path(void)
{
    static const struct follower follower = {.at_block = note_block};
    follow_chosen(&follower);
}
