#include "replayer/timeline/pool.h"

#include "replayer/process/process_table.h"
#include "replayer/timeline/state.h"

#include <stdlib.h>

// A query may go through hundreds of processes, and will not come back to most of them.
enum { MOST_UNUSED = 3 };

struct pooled {
    struct timeline *timeline;
    bool is_new; // it was opened since the last rest
};

struct timeline_pool {
    ARRAY(struct pooled) own; // the last that was taken comes last
    struct timeline *borrowed;
};

struct timeline_pool *timeline_pool_open(void)
{
    return allocate(sizeof(struct timeline_pool));
}

void timeline_pool_close(struct timeline_pool *pool)
{
    ARRAY_EACH (pooled, &pool->own)
        timeline_close(pooled->timeline);
    timeline_close(pool->borrowed);
    free(pool->own.items);
    free(pool);
}

static bool is_unused(struct timeline *timeline)
{
    pthread_mutex_lock(&timeline->lock);
    bool is_only_pooled = timeline->references == 1;
    pthread_mutex_unlock(&timeline->lock);
    return is_only_pooled;
}

// A divergence would come again, but another failure of the first pass may not.
static bool is_spoiled(struct timeline *timeline)
{
    struct first_pass_state pass = timeline_first_pass(timeline);
    return pass.error && pass.error->code != ERROR_DIVERGED;
}

// A borrowed timeline comes from another reader, which has its own `struct process`.
static bool is_of(const struct timeline *timeline, const struct process *process, int thread)
{
    return timeline && timeline->process->id == process->id && timeline->thread == thread;
}

static void drop(struct timeline_pool *pool, struct pooled *pooled)
{
    LOG("timeline", "process %d, thread %d, leaves the pool", pooled->timeline->process->id,
        pooled->timeline->thread);
    timeline_close(pooled->timeline);
    ARRAY_REMOVE(&pool->own, pooled);
}

bool timeline_pool_close_oldest(struct timeline_pool *pool)
{
    ARRAY_EACH (pooled, &pool->own) {
        if (is_unused(pooled->timeline)) {
            drop(pool, pooled);
            return true;
        }
    }
    return false;
}

// The unused timelines leave the cores, and half of the memory, to the one that is to be opened.
static void make_room(struct timeline_pool *pool, uint64_t memory)
{
    size_t unused = 0;
    ARRAY_EACH (pooled, &pool->own) {
        if (is_unused(pooled->timeline)) {
            timeline_set_aside(pooled->timeline, true);
            unused++;
        }
    }
    for (; unused >= MOST_UNUSED || (unused && timeline_pool_memory(pool) > memory / 2); unused--)
        timeline_pool_close_oldest(pool);
}

struct timeline *timeline_pool_take(struct timeline_pool *pool, struct reader *reader,
                                    const struct process *process, int thread,
                                    struct timeline_options options, struct error *error)
{
    if (is_of(pool->borrowed, process, thread))
        return timeline_share(pool->borrowed);
    struct pooled taken = {0};
    ARRAY_EACH (pooled, &pool->own) {
        if (is_of(pooled->timeline, process, thread)) {
            taken = *pooled;
            ARRAY_REMOVE(&pool->own, pooled);
            break;
        }
    }
    if (!taken.timeline) {
        make_room(pool, options.memory);
        taken.timeline = timeline_open(reader, process, thread, options, error);
        taken.is_new = true;
    }
    if (!taken.timeline)
        return NULL;
    timeline_set_aside(taken.timeline, false);
    ARRAY_PUSH(&pool->own, taken);
    return timeline_share(taken.timeline);
}

void timeline_pool_borrow(struct timeline_pool *pool, struct timeline *timeline)
{
    if (timeline)
        timeline_share(timeline);
    timeline_close(pool->borrowed);
    pool->borrowed = timeline;
}

bool timeline_pool_has_borrowed(const struct timeline_pool *pool, const struct timeline *timeline)
{
    return timeline == pool->borrowed;
}

void timeline_pool_rest(struct timeline_pool *pool, bool was_cancelled)
{
    for (size_t i = pool->own.count; i--;) {
        struct pooled *pooled = &pool->own.items[i];
        bool is_unwanted = was_cancelled && pooled->is_new;
        pooled->is_new = false;
        timeline_set_aside(pooled->timeline, true);
        if (is_unwanted || is_spoiled(pooled->timeline))
            drop(pool, pooled);
    }
}

uint64_t timeline_pool_memory(const struct timeline_pool *pool)
{
    if (!pool->own.count)
        return 0;
    return process_table_memory(supervisor_processes(pool->own.items->timeline->image.supervisor));
}
