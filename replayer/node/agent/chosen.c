#include "replayer/node/agent/chosen.h"

#include "recorder/syscalls/map.h"
#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/previews.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 512, RECENT_FUNCTIONS = 1024 };

NODE_FUNCTION(int, function_script, v8_handle);
NODE_FUNCTION(v8_handle, shared_debug_name, struct isolate *, v8_handle);

static const struct follower *follower;
static struct map functions;

// This cache is indexed by a few bits of a function's address, and is cleared at each collection.
static struct recent {
    v8_object shared_info;
    struct followed_function *function;
} recent[RECENT_FUNCTIONS];

// The function and the slot of the block for which the alarm is set.
static struct followed_function *due;
static int due_slot;

static void forget_addresses(void)
{
    forget_seen_functions();
    memset(recent, 0, sizeof recent);
}

bool await_go_on(void)
{
    const void *data;
    for (;;) {
        respond(RESPONSE_DONE, NULL, 0);
        struct message request = request_receive(&data);
        if (request.type != REQUEST_INSPECT)
            return request.follows;
        inspector_send(data, request.size);
    }
}

static uintptr_t hash_of(const struct followed_function *function)
{
    return (uintptr_t)function->script << 32 | (uint32_t)(function->id.start + 1);
}

static struct followed_function identify(v8_handle closure)
{
    HANDLE_SCOPE(debugged);
    return (struct followed_function){
        .script = function_script(closure),
        .id = id_of_function(field_of(*closure, layout.function_shared))};
}

static struct followed_function *find_known(v8_object closure)
{
    struct followed_function wanted = identify(&closure),
                             *function = map_get(&functions, hash_of(&wanted));
    while (function && !same_function(function->id, wanted.id))
        function = function->next;
    return function;
}

static void report_function(struct call_frame call)
{
    FORBID_JAVASCRIPT;
    char name[NAME_SIZE], class[NAME_SIZE];
    v8_handle base = frame_pointer(call);
    struct caller start = caller_at(call, true);
    struct function_info head = {.id = id_of_function(call.shared_info),
                                 .script = start.script,
                                 .line = start.line,
                                 .column = start.column};
    v8_text(debugged, shared_debug_name(debugged, call.shared_info), name, sizeof name);
    find_class(base + RECEIVER_SLOT, base + FUNCTION_SLOT, name, class, sizeof class);
    struct response_data response;
    response_begin(&response, &head, sizeof head);
    fprintf(response.out, "%s%c%s%c", name, 0, class, 0);
    response_send(&response, RESPONSE_FUNCTION);
}

static struct followed_function *introduce(struct call_frame call)
{
    static uint32_t followed;
    struct followed_function *function = malloc(sizeof *function);
    if (!function)
        abort();
    *function = identify(frame_pointer(call) + FUNCTION_SLOT);
    function->next = map_take(&functions, hash_of(function));
    map_put(&functions, hash_of(function), function);
    report_function(call);
    if (!await_go_on())
        return NULL;
    function->number = ++followed;
    function->shared_info = v8_global(debugged, call.shared_info);
    if (follower->adopt)
        follower->adopt(function);
    return function;
}

static bool look_at_top(struct call_frame call, void *context)
{
    uint64_t block = *(uint64_t *)context;
    const struct followed_function *function = due ? due : introduce(call);
    if (function && (due || follower->at_block(function, due_slot, block)))
        follower->look(function, call, block);
    return false;
}

// A function always runs in the interpreter at first.
static v8_object on_alarm(bool interpreted)
{
    if (!interpreted)
        return 0;
    HANDLE_SCOPE(debugged);
    uint64_t block = current_block(), suspended = debugger_enter();
    each_frame(look_at_top, &block);
    debugger_leave(suspended);
    return 0;
}

// A function that is not followed stays marked as seen, so this is not called for it again.
static void on_block(v8_object shared_info, v8_object closure, v8_object slot)
{
    struct recent *entry = &recent[shared_info / WORD % RECENT_FUNCTIONS];
    if (entry->shared_info != shared_info || !entry->function)
        *entry = (struct recent){shared_info, find_known(closure)};
    if (entry->function && !entry->function->number)
        return;
    forget_seen_function(shared_info);
    due = entry->function;
    due_slot = smi_value(slot);
    if (!due || follower->at_block(due, due_slot, current_block() + 1))
        alarm_set(ALARM_DEBUGGER, current_block() + 1, on_alarm);
}

void follow_chosen(const struct follower *new_follower)
{
    follower = new_follower;
    after_collection = forget_addresses;
    observe_new_functions(on_block);
}
