// Keeps a timeline within its memory. Checkpoints share most of their pages, so what one costs
// shows only in what all of them cost. A thread measures that, and sets how many there may be.
#include "base/clock.h"
#include "replayer/process/process_table.h"
#include "replayer/timeline/state.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>

// Measuring takes at most a quarter of a core, and less the more room there is.
enum { REST_PER_MEASURE = 3, LEAST_REST_MS = 20, LONGEST_REST_MS = 5000 };

// Waits until there is a checkpoint that has not been measured. It gives how many there are in all,
// or 0 once the timeline closes.
static size_t await_checkpoints(struct timeline *timeline)
{
    pthread_mutex_lock(&timeline->lock);
    while (timeline->references &&
           (!timeline->needs_measuring || timeline->checkpoints.count < FEWEST_CHECKPOINTS))
        pthread_cond_wait(&timeline->changed, &timeline->lock);
    timeline->needs_measuring = false;
    size_t count = timeline->references ? timeline->checkpoints.count : 0;
    pthread_mutex_unlock(&timeline->lock);
    return count;
}

void *budget_enforce(void *context)
{
    struct timeline *timeline = context;
    struct process_table *table = supervisor_processes(timeline->image.supervisor);
    uint64_t budget = timeline->options.memory;
    for (size_t count = await_checkpoints(timeline); count; count = await_checkpoints(timeline)) {
        int64_t began = steady_ms();
        uint64_t used = process_table_memory(table) + 1;
        size_t most =
            process_table_affordable(table, count, timeline->ops->most_checkpoints, used, budget);
        double rest_ms = (double)(steady_ms() - began) * REST_PER_MEASURE *
                         fmax(1, (double)budget / (double)used);
        LOG("timeline", "%zu checkpoints and the rest take %" PRIu64 " MB, so %zu may stay", count,
            used >> 20, most);

        pthread_mutex_lock(&timeline->lock);
        timeline->most_checkpoints = most;
        timeline->needs_measuring |= timeline->checkpoints.count > most;
        checkpoints_thin_out(timeline);
        pthread_mutex_unlock(&timeline->lock);

        struct pollfd closing = {.fd = timeline->closing, .events = POLLIN};
        poll(&closing, 1, LEAST_REST_MS + (int)fmin(rest_ms, LONGEST_REST_MS));
    }
    return NULL;
}
