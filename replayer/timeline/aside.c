// Lets a timeline stay open, at little cost, while its user is on another.
#include "replayer/process/process_table.h"
#include "replayer/timeline/state.h"

#include <math.h>

void timeline_set_aside(struct timeline *timeline, bool is_aside)
{
    pthread_mutex_lock(&timeline->lock);
    timeline->is_aside = is_aside;
    pthread_cond_broadcast(&timeline->changed);
    pthread_mutex_unlock(&timeline->lock);
}

void aside_wait(struct timeline *timeline)
{
    pthread_mutex_lock(&timeline->lock);
    while (timeline->is_aside && timeline->references && !timeline->waiters.count)
        pthread_cond_wait(&timeline->changed, &timeline->lock);
    pthread_mutex_unlock(&timeline->lock);
}

double timeline_load(struct timeline *timeline)
{
    return process_table_load(supervisor_processes(timeline->image.supervisor),
                              timeline->options.memory);
}

void timeline_shrink(struct timeline *timeline, double share)
{
    pthread_mutex_lock(&timeline->lock);
    timeline->most_checkpoints =
        (size_t)fmax(FEWEST_CHECKPOINTS, (double)timeline->checkpoints.count * share);
    checkpoints_thin_out(timeline);
    pthread_mutex_unlock(&timeline->lock);
}
