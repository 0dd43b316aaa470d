// Tells the user's own files from all other scripts, and reports the statements that run in them.
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/coverage.h"
#include "replayer/node/agent/debugger.h"

#include <limits.h>
#include <string.h>

NODE_FUNCTION(v8_handle, script_name, v8_handle);
NODE_FUNCTION(int, script_id, v8_handle);
NODE_FUNCTION(int, function_script, v8_handle);
NODE_FUNCTION(int, module_script, v8_handle);
NODE_FUNCTION(v8_handle, summary_script, void *);

static struct map own_scripts; // by id

// Libraries also run code that has no file, as with `new Function`. Node calls what it is given on
// its command line "[eval]" or the like.
bool statements_is_file(v8_handle script)
{
    char name[PATH_MAX];
    v8_text(v8_current_isolate(), script_name(script), name, sizeof name);
    return strchr(name, '/') || (*name == '[' && name[strlen(name) - 1] == ']');
}

void statements_note_script(v8_handle script)
{
    HANDLE_SCOPE(debugged);
    outside_enter();
    uintptr_t id = (uintptr_t)script_id(script);
    if (statements_is_file(script) && owner_of(script) == OWNER_USER && !map_get(&own_scripts, id))
        map_put(&own_scripts, id, &own_scripts);
    outside_leave();
    coverage_note_script(script);
}

// No block begins where the body of a module starts.
static void note_module(v8_handle module)
{
    if (is_in_segment() && is_debugged_thread() &&
        map_get(&own_scripts, (uintptr_t)module_script(module)))
        note_activity(ACTIVITY_OWN_CODE);
}

NODE_HOOK(v8_handle, execute_module, struct isolate *isolate, v8_handle module, void *exception)
{
    note_module(module);
    return real_execute_module(isolate, module, exception);
}

NODE_HOOK(v8_handle, execute_async_module, struct isolate *isolate, v8_handle module,
          v8_handle promise)
{
    note_module(module);
    return real_execute_async_module(isolate, module, promise);
}

bool statements_own_function(v8_object closure)
{
    if (!own_scripts.count)
        return false;
    HANDLE_SCOPE(debugged);
    return map_get(&own_scripts, (uintptr_t)function_script(&closure));
}

bool statements_own_frame(struct call_frame call)
{
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    return map_get(&own_scripts, (uintptr_t)script_id(summary_script(summary)));
}

static bool locate_top(struct call_frame call, void *location)
{
    if (statements_own_frame(call))
        *(struct caller *)location = caller_at(call, false);
    return false;
}

static void report_statement(struct moment moment, enum position_kind kind)
{
    (void)moment;
    HANDLE_SCOPE(debugged);
    struct caller location = {0};
    each_frame(locate_top, &location);
    if (!location.script)
        return;
    struct position hit = hit_here(kind);
    if (hit.hidden || hit.kind == POSITION_SUSPEND || hit.kind == POSITION_THROW)
        return;
    respond_with((struct message){.type = RESPONSE_POSITION,
                                  .caller = {.script = (uint64_t)location.script,
                                             .line = location.line,
                                             .column = location.column}},
                 &hit, sizeof hit);
}

void statements_walk(void)
{
    visit_user_positions(report_statement);
}
