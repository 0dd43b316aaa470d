// In newer JDKs, a class from the archive comes with some of its calls already linked. If their
// target was redefined before that class was loaded, HotSpot's interpreter calls the old method,
// and its compilers the new one. Only the new one has ticks, so such calls are linked again.
#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/ticks.h"

static void (*real_restore_pool)(void *pool, struct hotspot_thread *);
static size_t cache_offset;

static void restore_pool(void *pool, struct hotspot_thread *thread)
{
    void (*adjust_calls)(void *cache, bool *has_logged) = internals_address(JVM_ADJUST_CALLS);
    real_restore_pool(pool, thread);
    void *cache = *(void **)((char *)pool + cache_offset);
    if (cache)
        adjust_calls(cache, &(bool){false});
}

void archived_calls_follow(void)
{
    if (internals_have(JVM_RESTORE_POOL) && internals_have(JVM_ADJUST_CALLS) &&
        internals_find_field("ConstantPool", "_cache", &cache_offset))
        real_restore_pool = internals_hook(JVM_RESTORE_POOL, restore_pool);
}
