#include "replayer/node/agent/user_calls.h"

#include "recorder/node/agent/tests/values.h"
#include "recorder/syscalls/map.h"
#include "replayer/agent/network.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/point_parts.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Only this many of the latest are remembered.
enum { CAUSES_KEPT = 1 << 20, RESOURCES_KEPT = 1 << 18 };

enum { LONGEST_MAP_URL = 64 << 20, FUNCTION_NAME_SIZE = 256 };

#define CAUSE_PROPERTY "reprise cause"
#define RECENT_PROPERTY "reprise recent cause"

NODE_FUNCTION(void, set_isolate_promise_hook, struct isolate *,
              void (*)(int, v8_handle, v8_handle));
NODE_FUNCTION(v8_handle, summary_script, void *);
NODE_FUNCTION(int, summary_offset, void *);
NODE_FUNCTION(int, summary_source, void *);
NODE_FUNCTION(v8_handle, script_name, v8_handle);
NODE_FUNCTION(v8_handle, script_map_url, v8_handle);
NODE_FUNCTION(int, script_id, v8_handle);
NODE_FUNCTION(int, function_script, v8_handle);
NODE_FUNCTION(v8_handle, shared_debug_name, struct isolate *, v8_handle);
NODE_FUNCTION(struct text_location, script_location, v8_handle, int);

struct user_script {
    v8_handle script; // a global handle
    bool has_sent_map;
};

struct cause {
    int32_t number;
    uint32_t served_call; // or 0 if it is a call of the user's
    uint64_t event, blocks;
    int32_t depth, instruction;
    int32_t script, source; // its id, and an offset in it
    const char *function;   // NULL for a request, until its handler has begun
    bool is_guess;
};

struct resource {
    uint64_t id;
    int32_t cause;
};

static THREAD_LOCAL struct {
    const double *ids;    // Node's counters of async resources; NULL until the thread has started
    uint64_t event_block; // in which its last event came
    struct map scripts;   // the user's, by id
    struct map names;     // of functions, by their script's id and their start

    struct cause *causes;
    int32_t last_cause;
    struct resource *resources;
    bool is_in_promise_task;
    int32_t promise_cause;
    int32_t promise_recent; // what recent_cause() gave when that promise was made
    struct resource recent; // the last call of the user's, and the resource that was running then

    size_t unhandled;    // requests whose handlers have not begun
    struct cause *begun; // a request whose handler has begun, and has not been reported
    v8_handle handler;   // its SharedFunctionInfo, in a global handle
} thread;

void user_calls_note_event(void)
{
    thread.event_block = current_block();
}

void user_calls_note_script(v8_handle script)
{
    uintptr_t id = (uintptr_t)script_id(script);
    if (!thread.ids || map_get(&thread.scripts, id) || !statements_is_file(script) ||
        owner_of(script) != OWNER_USER)
        return;
    struct user_script *known = calloc(1, sizeof *known);
    if (!known)
        abort();
    known->script = v8_global(v8_current_isolate(), script);
    map_put(&thread.scripts, id, known);
}

// Causes

static struct cause *cause_numbered(int32_t number)
{
    struct cause *cause = &thread.causes[number % CAUSES_KEPT];
    return number && cause->number == number ? cause : NULL;
}

static int32_t add_cause(struct cause cause)
{
    cause.number = thread.last_cause = thread.last_cause % INT32_MAX + 1;
    thread.causes[cause.number % CAUSES_KEPT] = cause;
    return cause.number;
}

static void assign_resource(uint64_t id, int32_t cause)
{
    thread.resources[id % RESOURCES_KEPT] = (struct resource){.id = id, .cause = cause};
}

// This does not touch V8.
static int32_t cause_of_task(void)
{
    if (thread.is_in_promise_task)
        return thread.promise_cause;
    uint64_t id = (uint64_t)thread.ids[RUNNING_ID];
    const struct resource *resource = &thread.resources[id % RESOURCES_KEPT];
    return id && resource->id == id ? resource->cause : 0;
}

static const char *lasting_name(int32_t script, v8_handle shared_info)
{
    uintptr_t key = (uintptr_t)script << 32 | (uint32_t)id_of_function(shared_info).start;
    char *name = map_get(&thread.names, key), text[FUNCTION_NAME_SIZE];
    if (name)
        return name;
    name = strdup(js_copy(shared_debug_name(v8_current_isolate(), shared_info), text, sizeof text));
    if (!name)
        abort();
    map_put(&thread.names, key, name);
    return name;
}

// A function that is assigned to a member is named as in `Request.then`.
static bool is_then(v8_handle shared_info)
{
    if (owner_of_function(shared_info) != OWNER_LIBRARY)
        return false;
    char text[FUNCTION_NAME_SIZE];
    const char *name =
        js_copy(shared_debug_name(v8_current_isolate(), shared_info), text, sizeof text);
    const char *dot = strrchr(name, '.');
    return !strcmp(dot ? dot + 1 : name, "then");
}

struct walk {
    struct cause cause;
    bool is_in_then; // of a library's thenable
};

// Once the user's frame is found, the frames below it are only counted.
static bool find_users_frame(struct call_frame call, void *context)
{
    struct walk *walk = context;
    struct cause *cause = &walk->cause;
    if (cause->depth) {
        cause->depth++;
        return true;
    }
    if (owner_of_function(call.shared_info) != OWNER_USER) {
        walk->is_in_then = walk->is_in_then || is_then(call.shared_info);
        return true;
    }
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    int32_t script = script_id(summary_script(summary));
    if (map_get(&thread.scripts, (uintptr_t)script))
        *cause = (struct cause){.event = tape_last_event(),
                                .blocks = current_block() - thread.event_block,
                                .depth = 1,
                                .instruction = summary_offset(summary),
                                .script = script,
                                .source = summary_source(summary),
                                .function = lasting_name(script, call.shared_info)};
    return true;
}

// Gives the last call of the user's that was seen in the running task, or 0.
static int32_t recent_cause(void)
{
    bool is_this_task =
        thread.is_in_promise_task || thread.recent.id == (uint64_t)thread.ids[RUNNING_ID];
    return is_this_task ? thread.recent.cause : 0;
}

// A test may return a request that is only sent once the runner calls its `then`. The runner's task
// says nothing of that test, but the user's code that ran just before has likely made the request.
static int32_t cause_of_thenable(void)
{
    int32_t recent = recent_cause() ?: thread.is_in_promise_task ? thread.promise_recent : 0;
    const struct cause *likely = cause_numbered(recent ?: cause_of_task());
    if (!likely || likely->served_call || likely->is_guess || recent == cause_of_task())
        return recent ?: cause_of_task();
    struct cause guess = *likely;
    guess.is_guess = true;
    return add_cause(guess);
}

int32_t user_calls_cause(void)
{
    struct walk walk = {0};
    if (thread.scripts.count)
        frames_walk(v8_current_isolate(), 0, find_users_frame, &walk);
    if (!walk.cause.depth)
        return walk.is_in_then ? cause_of_thenable() : cause_of_task();
    thread.recent =
        (struct resource){.id = (uint64_t)thread.ids[RUNNING_ID], .cause = add_cause(walk.cause)};
    return thread.recent.cause;
}

void user_calls_note_resource(void)
{
    assign_resource((uint64_t)thread.ids[LAST_ID] + 1, user_calls_cause());
}

void user_calls_work_for(int32_t cause)
{
    assign_resource((uint64_t)thread.ids[RUNNING_ID], cause);
}

static void on_promise(int type, v8_handle promise, v8_handle parent)
{
    (void)parent;
    if (type == PROMISE_RESOLVE || !on_tape())
        return;
    HANDLE_SCOPE(v8_current_isolate());
    outside_enter();
    if (type == PROMISE_INIT) {
        v8_object cause = smi_of(user_calls_cause());
        if (cause)
            js_set_hidden(promise, CAUSE_PROPERTY, &cause);
        v8_object recent = smi_of(recent_cause());
        if (recent)
            js_set_hidden(promise, RECENT_PROPERTY, &recent);
    } else {
        thread.is_in_promise_task = type == PROMISE_BEFORE;
        thread.recent.cause = 0;
        if (thread.is_in_promise_task) {
            thread.promise_cause = js_integer(js_get_hidden(promise, CAUSE_PROPERTY));
            thread.promise_recent = js_integer(js_get_hidden(promise, RECENT_PROPERTY));
        }
    }
    outside_leave();
}

// Reports

static void report(uint32_t call, const struct cause *cause, struct network_caller caller)
{
    struct isolate *isolate = v8_current_isolate();
    struct user_script *known = map_get(&thread.scripts, (uintptr_t)cause->script);
    struct text_location location = script_location(known->script, cause->source);
    caller.event = cause->event;
    caller.parts[BLOCKS] = cause->blocks;
    caller.thread = self.id;
    caller.is_guess = cause->is_guess;
    caller.line = location.line + 1;
    caller.column = location.column + 1;
    char *file = v8_copy_text(isolate, script_name(known->script), PATH_MAX);
    char *map_url = known->has_sent_map
                        ? NULL
                        : v8_copy_text(isolate, script_map_url(known->script), LONGEST_MAP_URL);
    known->has_sent_map = true;
    network_report_caller(call, caller, (const char *[]){cause->function, file, map_url});
    free(map_url);
    free(file);
}

void user_calls_report(uint32_t call, int32_t number)
{
    const struct cause *cause = cause_numbered(number);
    if (!cause || cause->served_call)
        return;
    report(call, cause,
           (struct network_caller){
               .parts = {[INDEX] = (uint64_t)cause->depth,
                         [FINGERPRINT] = CALLS_UNDER_WAY + (uint32_t)cause->instruction},
               .part_count = FINGERPRINT + 1});
}

// Handlers

static void report_handler(void)
{
    struct cause *request = thread.begun;
    if (!request)
        return;
    thread.begun = NULL;
    HANDLE_SCOPE(v8_current_isolate());
    outside_enter();
    request->function = lasting_name(request->script, thread.handler);
    v8_dispose_global(thread.handler);
    report(request->served_call, request, (struct network_caller){.part_count = INDEX + 1});
    outside_leave();
}

// The block has not been counted yet. Nothing may be allocated in V8's heap here, so the report
// waits for an interrupt.
static void look_for_handler(v8_object closure, bool begins_call)
{
    struct cause *request = begins_call && !thread.begun ? cause_numbered(cause_of_task()) : NULL;
    if (!request || request->function)
        return;
    struct isolate *isolate = v8_current_isolate();
    HANDLE_SCOPE(isolate);
    request->script = function_script(&closure);
    if (!map_get(&thread.scripts, (uintptr_t)request->script))
        return;
    v8_handle shared_info = field_of(closure, layout.function_shared);
    request->event = tape_last_event();
    request->blocks = current_block() + 1 - thread.event_block;
    request->source = id_of_function(shared_info).start;
    thread.begun = request;
    outside_enter();
    thread.handler = v8_global(isolate, shared_info);
    interrupt(isolate, report_handler);
    outside_leave();
    if (!--thread.unhandled)
        observe_blocks(NULL);
}

void user_calls_serve(uint32_t call)
{
    report_handler();
    user_calls_work_for(add_cause((struct cause){.served_call = call}));
    thread.unhandled++;
    observe_blocks(look_for_handler);
}

void user_calls_start(void)
{
    thread.causes = calloc(CAUSES_KEPT, sizeof *thread.causes);
    thread.resources = calloc(RESOURCES_KEPT, sizeof *thread.resources);
    if (!thread.causes || !thread.resources)
        abort();
    thread.ids = find_resource_ids(v8_current_isolate());
    set_isolate_promise_hook(v8_current_isolate(), on_promise);
}
