#include "recorder/node/agent/tests/detached_maps.h"

#include "recorder/syscalls/map.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_MAP = 64 << 20 };

NODE_FUNCTION(v8_handle, stack_frame_file, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame_map_url, v8_handle);

// Global handles, by a hash of the script's name. The runner keeps the texts too, so they cost
// nothing.
static THREAD_LOCAL struct map maps;

static char *as_data_url(v8_handle map)
{
    static const char start[] = "data:application/json,";
    char *json = v8_copy_text(v8_current_isolate(), map, LONGEST_MAP);
    size_t size = sizeof start;
    for (const char *at = json; *at; at++)
        size += *at == '%' ? strlen("%25") : 1;
    char *url = malloc(size), *end = url ? stpcpy(url, start) : NULL;
    if (!url)
        abort();
    for (const char *at = json; *at; at++) {
        *end++ = *at;
        if (*at == '%')
            end = stpcpy(end, "25");
    }
    *end = 0;
    free(json);
    return url;
}

void detached_map_note(v8_handle script_name, v8_handle map)
{
    char name[PATH_MAX];
    if (!js_starts_with(map, "{") || !*js_copy(script_name, name, sizeof name))
        return;
    v8_handle earlier = map_take(&maps, js_hash_text(script_name));
    if (earlier)
        v8_dispose_global(earlier);
    map_put(&maps, js_hash_text(script_name), v8_global(v8_current_isolate(), map));
    char *url = as_data_url(map);
    detached_map_keep(name, url);
    free(url);
}

char *detached_maps_url_of_frame(v8_handle frame)
{
    v8_handle own = stack_frame_map_url(frame);
    v8_handle detached =
        js_is_true(own) ? NULL : map_get(&maps, js_hash_text(stack_frame_file(frame)));
    return detached ? as_data_url(detached) : v8_copy_text(v8_current_isolate(), own, LONGEST_MAP);
}

void detached_maps_end_thread(void)
{
    map_clear(&maps, NULL);
}
