#include "server/queries/cache.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

struct query_cache *query_cache_open(struct reader *reader, struct error *error)
{
    struct query_cache *cache = allocate(sizeof *cache);
    cache->timelines = timeline_pool_open();
    if (recorded_sources_open(&cache->recorded, reader, error))
        return cache;
    query_cache_close(cache);
    return NULL;
}

static void forget_debugger(struct query_cache *cache)
{
    debugger_free(cache->debugger);
    cache->debugger = NULL;
}

void query_cache_close(struct query_cache *cache)
{
    if (!cache)
        return;
    forget_debugger(cache);
    timeline_pool_close(cache->timelines);
    test_log_free(&cache->tests);
    recorded_sources_close(&cache->recorded);
    free(cache);
}

bool query_cache_shrink(struct query_cache *cache)
{
    if (timeline_pool_close_oldest(cache->timelines))
        return true;
    forget_debugger(cache);
    return timeline_pool_close_oldest(cache->timelines);
}

void query_cache_keep_debugger(struct query_cache *cache, struct debugger *debugger, const char *at)
{
    forget_debugger(cache);
    cache->debugger = debugger;
    snprintf(cache->debugger_at, sizeof cache->debugger_at, "%s", at);
}

// A stop that falls short of its point would no longer say so once it had been renewed.
struct debugger *query_cache_take_debugger(struct query_cache *cache, const struct process *process,
                                           int thread, const char *at)
{
    struct debugger *debugger = cache->debugger;
    const struct target *target = debugger ? debugger_target(debugger) : NULL;
    if (!target || target->process != process || target->thread != thread ||
        !text_is(cache->debugger_at, at) || target->present->shortfall)
        return NULL;
    cache->debugger = NULL;
    return debugger;
}
