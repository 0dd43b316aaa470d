// Tells which blocks the chosen functions go through, so that two runs can be compared.
#include "replayer/node/agent/chosen.h"

// Reprise holds this many at a time.
enum { STRIDES_PER_PIECE = 4096 };

static bool note_stride(const struct chosen *function, int slot, uint64_t block)
{
    static struct task last_task;
    static unsigned count;
    struct node_status place = {0};
    describe_task(&place);
    struct path_block stride = {function->number, (uint32_t)slot, place.task,
                                place.task.series != last_task.series ||
                                    place.task.number != last_task.number,
                                waymark_of(block)};
    last_task = place.task;
    respond(RESPONSE_PATH, &stride, sizeof stride);
    if (++count % STRIDES_PER_PIECE == 0)
        await_go_on();
    return false;
}

void trace_path(void)
{
    static const struct follower follower = {note_stride};
    follow_chosen(&follower);
}
