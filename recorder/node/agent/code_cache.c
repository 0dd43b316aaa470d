// V8's code cache depends on flags and has no block counters, so a replay must compile from source.
// A recording then must too, since cached functions can have other names in a stack trace. The
// program is still told whether its cache was good.
#include "recorder/node/agent/counter.h"
#include "recorder/node/agent/v8.h"
#include "recorder/syscalls/modules.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

NODE_FUNCTION(int, string_length, v8_handle);

// The cache that is built into Node gives the same names as the source, and saves most of the time
// that its modules take to load. That does not hold for the modules of its start-up snapshot, which
// only a Worker loads.
static bool may_use_built_in(void)
{
    return !counted && self.id == 0;
}

// A hit in V8's in-memory cache skips this call while recording, and accepts whatever was offered.
// So the event says which call it is for.
NODE_HOOK(v8_handle, deserialize_code, struct isolate *isolate, struct aligned_cached_data *cache,
          v8_handle source, uintptr_t origin, v8_handle script)
{
    if (!on_tape())
        return replaying ? NULL : real_deserialize_code(isolate, cache, source, origin, script);
    char call[32];
    snprintf(call, sizeof call, "%d %d", cache->size, string_length(source));
    const char *next = tape_next_text(EVENT_CODE_CACHE);
    v8_handle function = NULL;
    bool is_built_in = modules_contain(cache->data);
    if (replaying && (!next || strcmp(next, call) != 0))
        return NULL;
    // Reading a cache takes a script id, which a replay would not, and a live debugger uses those.
    if (!replaying && (!is_built_in || may_use_built_in()))
        function = real_deserialize_code(isolate, cache, source, origin, script);
    tape_begin(EVENT_CODE_CACHE);
    tape_text(call);
    cache->rejected = tape_integer(cache->rejected);
    tape_end();
    return is_built_in ? function : NULL;
}

// V8 frees the struct and its data with `delete`, which is free().
static struct cached_data *blank_cache(size_t size)
{
    struct cached_data *cache = malloc(sizeof *cache);
    void *data = malloc(size);
    if (!cache || !data)
        abort();
    *cache = (struct cached_data){.data = data, .size = (int)size, .owns_data = true};
    return cache;
}

NODE_HOOK(struct cached_data *, serialize_code, struct isolate *isolate, v8_handle function)
{
    if (!on_tape())
        return real_serialize_code(isolate, function);
    struct cached_data *cache = replaying ? NULL : OUTSIDE(real_serialize_code(isolate, function));
    tape_begin(EVENT_ENGINE_STATE);
    size_t size = tape_size(cache ? (size_t)cache->size : 0, INT_MAX);
    if (replaying && size)
        cache = blank_cache(size);
    if (cache)
        tape_bytes(cache->data, size);
    tape_end();
    return cache;
}

NODE_HOOK(uint32_t, cache_version_tag, void)
{
    uint32_t tag = real_cache_version_tag();
    if (on_tape()) {
        tape_begin(EVENT_ENGINE_STATE);
        tag = (uint32_t)tape_integer(tag);
        tape_end();
    }
    return tag;
}
