// Reports the calls of the chosen functions. A call begins at its first block. It ends at a break
// on its return, when a throw unwinds its frame, or when the promise that it gave has settled.
#include "recorder/node/agent/heap.h"
#include "recorder/syscalls/map.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/node/agent/chosen.h"
#include "replayer/node/agent/listings.h"
#include "replayer/node/agent/previews.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 32, THROWS_KEPT = 8 };

struct open_call {
    uint64_t number;
    v8_handle base;    // its frame's pointer, while it is on the stack
    v8_handle promise; // the promise that it waits for, once it has left the stack
    struct open_call *next;
};

struct marked {
    v8_handle shared_info;
    struct marked *next;
};

NODE_FUNCTION(v8_handle, returned_value, void *);
NODE_FUNCTION(int, identity_hash, v8_handle);
NODE_FUNCTION(bool, is_promise, v8_handle);
NODE_FUNCTION(int, promise_state, v8_handle);
NODE_FUNCTION(v8_handle, promise_result, v8_handle);

static struct open_call *stack; // innermost first
static struct map waiting;      // lists of calls, by their promises' hashes
static struct marked *marked;

// Nothing can be previewed while the stack is unwound, so that is done at the throw.
static struct thrown {
    v8_handle value;
    char *text;
} thrown[THROWS_KEPT];

static uintptr_t hash_of(v8_handle promise)
{
    return (uintptr_t)identity_hash(promise) + 1;
}

static void await_promise(struct open_call *call, v8_handle promise)
{
    call->promise = v8_global(debugged, promise);
    call->next = map_take(&waiting, hash_of(promise));
    map_put(&waiting, hash_of(promise), call);
}

// `text` stands in for a value that is NULL.
static void end_call(struct open_call *call, bool threw, v8_handle value, const char *text)
{
    struct traced_result head = {.number = call->number,
                                 .work = stopwatch_read(),
                                 .threw = threw,
                                 .awaited = call->promise != NULL};
    struct response_data response;
    response_begin(&response, &head, sizeof head);
    if (value)
        write_preview(response.out, value, DETAIL_BRIEF);
    else
        fputs(text, response.out);
    response_send(&response, RESPONSE_RESULT);
    if (call->promise)
        v8_dispose_global(call->promise);
    free(call);
}

static v8_handle promise_of(struct call_frame call)
{
    v8_object generator = generator_in(call);
    return type_of(generator) == layout.async_function_type
               ? v8_local(debugged, *field_of(generator, GENERATOR_PROMISE))
               : NULL;
}

static bool find_async_caller(struct call_frame call, void *number)
{
    if (stack && frame_pointer(call) >= stack->base)
        return false;
    v8_handle promise = promise_of(call);
    const struct open_call *found = NULL;
    for (const struct open_call *each = promise ? map_get(&waiting, hash_of(promise)) : NULL; each;
         each = each->next)
        if (*each->promise == *promise)
            found = each;
    if (found)
        *(uint64_t *)number = found->number;
    return !found;
}

static void begin_call(const struct followed_function *function, struct call_frame frame,
                       uint64_t block)
{
    static uint64_t calls;
    struct open_call *call = malloc(sizeof *call);
    if (!call)
        abort();
    *call = (struct open_call){
        .number = ++calls, .base = frame_pointer(frame), .promise = NULL, .next = stack};
    struct traced_call head = {.number = call->number,
                               .parent = stack ? stack->number : 0,
                               .function = function->number,
                               .work = stopwatch_read(),
                               .event_offset = event_offset_of(block)};
    if (waiting.count)
        each_frame(find_async_caller, &head.parent);
    struct response_data response;
    response_begin(&response, &head, sizeof head);
    for (size_t i = 1; i < call->base[ARGUMENT_COUNT_SLOT] && i <= MOST_ARGUMENTS; i++)
        write_preview(response.out, call->base + RECEIVER_SLOT + i, DETAIL_BRIEF);
    response_send(&response, RESPONSE_CALL);
    v8_handle promise = promise_of(frame);
    if (promise)
        await_promise(call, promise);
    else
        stack = call;
}

// A generator's call is over at its first suspension, and its later exits match no call.
static bool leave_frame(struct call_frame frame, void *context)
{
    (void)context;
    struct open_call *call = stack;
    if (!call || frame_pointer(frame) != call->base)
        return false;
    v8_handle value = returned_value(debug_of(debugged));
    stack = call->next;
    if (is_promise(value) && promise_state(value) == PROMISE_PENDING)
        await_promise(call, value);
    else
        end_call(call, false, value, NULL);
    return false;
}

static void at_exit(void)
{
    HANDLE_SCOPE(debugged);
    uint64_t suspended = debugger_enter();
    each_frame(leave_frame, NULL);
    debugger_leave(suspended);
}

static void at_throw(v8_handle exception)
{
    static unsigned count;
    if (!stack)
        return;
    uint64_t suspended = debugger_enter();
    struct thrown *entry = &thrown[count++ % THROWS_KEPT];
    if (entry->value)
        v8_dispose_global(entry->value);
    free(entry->text);
    struct response_data response;
    response_begin(&response, "", 0);
    write_preview(response.out, exception, DETAIL_BRIEF);
    fclose(response.out);
    *entry = (struct thrown){v8_global(debugged, exception), response.data};
    debugger_leave(suspended);
}

// V8 tells no debugger of a stack overflow or a termination.
static const char *text_of_thrown(v8_object exception)
{
    for (size_t i = 0; i < THROWS_KEPT; i++)
        if (thrown[i].value && *thrown[i].value == exception)
            return thrown[i].text;
    return "(a stack overflow, or the end of the script)";
}

NODE_HOOK(v8_object, unwind_stack, struct isolate *isolate)
{
    throws_before_unwinding(isolate);
    v8_object exception = real_unwind_stack(isolate);
    throws_after_unwinding(isolate, exception);
    flow_note_unwinding(exception);
    while (stack && isolate == debugged &&
           (uintptr_t)stack->base < *isolate_word(isolate, layout.isolate_handler_stack)) {
        struct open_call *call = stack;
        stack = call->next;
        outside_enter();
        end_call(call, true, NULL, text_of_thrown(exception));
        outside_leave();
    }
    return exception;
}

static void end_calls_of(v8_handle promise)
{
    uintptr_t hash = hash_of(promise);
    struct open_call *list = map_take(&waiting, hash);
    for (struct open_call **link = &list; *link;) {
        struct open_call *call = *link;
        if (*call->promise != *promise) {
            link = &call->next;
            continue;
        }
        *link = call->next;
        end_call(call, promise_state(promise) == PROMISE_REJECTED, promise_result(promise), NULL);
    }
    if (list)
        map_put(&waiting, hash, list);
}

// While a debugger is on, V8 settles every promise through one of these two.
static v8_object after_settling(v8_object result, v8_handle promise, struct isolate *isolate)
{
    if (!waiting.count || isolate != debugged || result == v8_thrown(isolate) ||
        promise_state(promise) == PROMISE_PENDING)
        return result;
    HANDLE_SCOPE(debugged);
    v8_handle kept = v8_local(debugged, result);
    uint64_t suspended = debugger_enter();
    end_calls_of(promise);
    debugger_leave(suspended);
    return *kept;
}

NODE_HOOK(v8_object, resolve_promise, int count, v8_handle arguments, struct isolate *isolate)
{
    flow_note_settling(arguments[0], arguments[-1]);
    return after_settling(real_resolve_promise(count, arguments, isolate), arguments, isolate);
}

NODE_HOOK(v8_object, reject_promise, int count, v8_handle arguments, struct isolate *isolate)
{
    flow_note_settling(arguments[0], arguments[-1]);
    return after_settling(real_reject_promise(count, arguments, isolate), arguments, isolate);
}

// Marking its exits also keeps the function in the interpreter.
static void adopt(const struct followed_function *function)
{
    struct marked *entry = malloc(sizeof *entry);
    if (!entry)
        abort();
    *entry = (struct marked){function->shared_info, marked};
    marked = entry;
    mark_exits(function->shared_info);
}

static void mark_again(void)
{
    HANDLE_SCOPE(debugged);
    uint64_t suspended = debugger_enter();
    for (const struct marked *entry = marked; entry; entry = entry->next)
        mark_exits(entry->shared_info);
    debugger_leave(suspended);
}

static bool begins_call(const struct followed_function *function, int slot, uint64_t block)
{
    (void)function, (void)block;
    return slot == 0;
}

void trace_calls(void)
{
    static const struct follower follower = {
        .at_block = begins_call, .adopt = adopt, .look = begin_call};
    static const struct exit_listener listener = {
        .at_exit = at_exit, .at_throw = at_throw, .marks_lost = mark_again};
    stopwatch_start();
    listen_for_exits(&listener);
    follow_chosen(&follower);
}
