#include "replayer/node/agent/consoles.h"

#include "replayer/node/agent/debugger.h"

#include <string.h>

// A console's method calls another through only a few functions. A write lies deeper.
enum { FRAMES_SEARCHED = 32 };

static const char *const method_names[] = {
    "log",    "info",  "debug", "warn",           "error",   "dir",
    "dirxml", "count", "group", "groupCollapsed", "timeEnd", "timeLog",
};

enum { PRINTING_METHOD_COUNT = 7 };

static const char console_mark[] = "reprise console";

NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, global_object, v8_handle);
NODE_FUNCTION(uint32_t, embedder_field_count, v8_handle);
NODE_FUNCTION(v8_handle, embedder_field, v8_handle, int);
NODE_FUNCTION(int, function_script, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);

static THREAD_LOCAL probe_handler *handler; // NULL unless this thread's consoles are watched
static THREAD_LOCAL size_t method_count;

// Gives NULL unless it is one of the first `count`.
static const char *find_method(const char *name, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, method_names[i]) == 0)
            return method_names[i];
    return NULL;
}

bool console_method_prints(const char *method)
{
    return find_method(method, PRINTING_METHOD_COUNT);
}

void consoles_watch(enum console_methods methods, probe_handler *handle)
{
    method_count = methods == ALL_METHODS ? COUNT_OF(method_names) : PRINTING_METHOD_COUNT;
    handler = probes_are_supported() ? handle : NULL;
}

static v8_handle prototype_of(v8_handle object)
{
    return v8_local(v8_current_isolate(), *field_of(map_of(*object), MAP_PROTOTYPE));
}

// A function of another name, such as a mock, may serve for much else.
static bool probe_if_method(v8_handle function)
{
    if (!js_is_object(function) || !is_function(function) || function_script(function) <= 0)
        return false;
    char name[PROBE_NAME_SIZE];
    v8_handle shared_info =
        v8_local(v8_current_isolate(), *field_of(*function, layout.function_shared));
    if (!find_method(probe_name_of(shared_info, name), method_count))
        return false;
    probe_install(shared_info, handler);
    return true;
}

// What is set on the sandbox of a `vm` context hides the context's own global.
static v8_handle console_of(v8_handle context)
{
    v8_handle sandbox = embedder_field_count(context) > CONTEXT_SANDBOX_FIELD
                            ? embedder_field(context, CONTEXT_SANDBOX_FIELD)
                            : NULL;
    return js_get(sandbox, "console") ?: js_get(global_object(context), "console");
}

// Node's own console has no class, so it is never marked.
static void look_in(v8_handle context)
{
    v8_handle console = console_of(context);
    if (!js_is_object(console) || js_get_hidden(console, console_mark))
        return;
    v8_handle prototype = prototype_of(console);
    if (!js_get(prototype, "log"))
        return;
    bool is_probed = false;
    for (size_t i = 0; i < method_count; i++)
        is_probed |= probe_if_method(js_get(prototype, method_names[i]));
    if (is_probed)
        js_set_hidden(console, console_mark, v8_local(v8_current_isolate(), smi_of(1)));
}

void consoles_look(void)
{
    if (!handler || !on_tape())
        return;
    HANDLE_SCOPE(v8_current_isolate());
    outside_enter();
    v8_handle context = current_context(v8_current_isolate());
    if (context)
        look_in(context);
    outside_leave();
}

// A vm.Script is compiled in one context, and may then run in another.
NODE_HOOK(v8_handle, bind_script, v8_handle script)
{
    consoles_look();
    return real_bind_script(script);
}

struct method_search {
    v8_handle passed_over; // a frame pointer, or NULL
    int frames_left;
    bool is_found;
};

// V8 never inlines a probed function, so it has a frame and a receiver of its own.
static bool find_method_frame(struct call_frame call, void *context)
{
    struct method_search *search = context;
    v8_handle frame = frame_pointer(call);
    search->is_found = frame != search->passed_over && probe_is_installed(call.shared_info) &&
                       js_get_hidden(frame + RECEIVER_SLOT, console_mark);
    return !search->is_found && --search->frames_left;
}

static bool has_method_frame(v8_handle passed_over)
{
    HANDLE_SCOPE(debugged);
    struct method_search search = {.passed_over = passed_over, .frames_left = FRAMES_SEARCHED};
    each_frame(find_method_frame, &search);
    return search.is_found;
}

bool console_call_is_under_way(void)
{
    return has_method_frame(NULL);
}

bool console_call_is_outermost(struct probed_call call)
{
    return js_get_hidden(call_receiver(call), console_mark) && !has_method_frame(call.frame);
}

// In Node 20, one function is both warn() and error(), and another has four names. Each console has
// a bound copy for each name, and the one that was called is still in the caller's frame.
static const char *find_alias(struct probed_call call)
{
    v8_handle console = call_receiver(call), copies[PRINTING_METHOD_COUNT];
    int aliases = 0;
    for (size_t i = 0; i < PRINTING_METHOD_COUNT; i++) {
        v8_handle method = js_get(prototype_of(console), method_names[i]);
        bool is_alias = method && *method == call.frame[FUNCTION_SLOT];
        copies[i] = is_alias ? js_get(console, method_names[i]) : NULL;
        aliases += is_alias;
    }
    for (v8_handle slot = console; aliases > 1 && slot < call_caller(call).frame; slot++)
        for (size_t i = 0; i < PRINTING_METHOD_COUNT; i++)
            if (copies[i] && *copies[i] == *slot)
                return method_names[i];
    return NULL;
}

const char *console_call_method(struct probed_call call)
{
    char name[PROBE_NAME_SIZE];
    v8_handle shared_info = v8_local(debugged, *shared_info_in(call.frame));
    return find_alias(call)
               ?: find_method(probe_name_of(shared_info, name), PRINTING_METHOD_COUNT) ?: "log";
}
