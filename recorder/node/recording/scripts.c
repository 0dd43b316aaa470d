// Node reads neither a script's source map nor its original sources, so they are on no tape. The
// launcher is told where to find them.
#include "recorder/agent/recording.h"
#include "recorder/node/agent/tests/probes.h"

#include <limits.h>
#include <stdlib.h>

enum { LONGEST_MAP_URL = 64 << 20 }; // a data: URL holds the whole map

NODE_FUNCTION(v8_handle, script_name, v8_handle);
NODE_FUNCTION(v8_handle, script_map_url, v8_handle);

static bool is_typescript(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension &&
           (!strcmp(extension, ".ts") || !strcmp(extension, ".mts") || !strcmp(extension, ".cts"));
}

// The launcher is woken at once, since the program may be about to delete those files.
NODE_HOOK(void, after_compile, void *debug, v8_handle script)
{
    real_after_compile(debug, script);
    probes_note_script(script);
    if (!on_tape())
        return;
    struct isolate *isolate = v8_current_isolate();
    HANDLE_SCOPE(isolate);
    char name[PATH_MAX];
    outside_enter();
    v8_text(isolate, script_name(script), name, sizeof name);
    char *map_url = v8_copy_text(isolate, script_map_url(script), LONGEST_MAP_URL);
    outside_leave();
    if (*name && (*map_url || is_typescript(name))) {
        tape_note_script(name, map_url);
        if (!ring->closed && !strstr(name, "/node_modules/"))
            kernel_call(SYS_kill, agent_settings.launcher, DOORBELL_SIGNAL);
    }
    outside_enter();
    free(map_url);
    outside_leave();
}
