#include "recorder/node/agent/class_fields.h"

#include "recorder/node/agent/counter.h"
#include "recorder/node/versions/v8_caches.h"

NODE_FUNCTION(bool, set_cache_state, struct inline_cache *, int, v8_handle);

// class_fields.S uses these.
void enter_define_field(void);
void *original_define_field;
NODE_BINDING(define_field, enter_define_field, original_define_field);
bool fields_always_replace;

void class_fields_start(void)
{
    fields_always_replace = tape_has_rules(RULES_WITH_STEADY_FIELDS);
}

static bool differs_from_assignment(const struct inline_cache *cache,
                                    const struct property_lookup *lookup)
{
    bool defines = cache->kind == SLOT_DEFINE_NAMED || cache->kind == SLOT_DEFINE_KEYED;
    return defines && lookup->name && lookup->has_property &&
           (lookup->details & (IS_ACCESSOR | PROPERTY_ATTRIBUTES));
}

// The counter gives a function its caches at once, while a recording without it had to wait.
static bool is_sooner_than_recorded(const struct inline_cache *cache)
{
    int32_t calls = *(int32_t *)field_of(*cache->vector, VECTOR_CALLS);
    return counter.ours_alone && !counted && calls <= CALLS_WITHOUT_VECTOR;
}

// A megamorphic cache has no maps, from which the optimiser would make the same mistake.
NODE_HOOK(void, update_store_cache, struct inline_cache *cache, struct property_lookup *lookup,
          v8_handle value, int origin)
{
    bool differs = differs_from_assignment(cache, lookup);
    if (differs && fields_always_replace)
        set_cache_state(cache, CACHE_MEGAMORPHIC, lookup->name);
    else if (!differs || !is_sooner_than_recorded(cache))
        real_update_store_cache(cache, lookup, value, origin);
}
