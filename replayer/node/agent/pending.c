// Notes where the user's code makes each promise. At the end it reports those that are still
// pending, and which of them waits for which. That is read from their reactions, so it also holds
// for combinators such as Promise.all, and inside libraries.
#include "recorder/node/agent/heap.h"
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 1024, FRAMES_SEARCHED = 24, SCOPES_SEARCHED = 2 };

struct note {
    v8_handle promise; // a global handle, since a promise that nothing can settle is garbage
    struct pending_promise report;
};

typedef void promise_hook(int type, v8_handle promise, v8_handle parent);

NODE_FUNCTION(void, set_isolate_promise_hook, struct isolate *, promise_hook *);
NODE_FUNCTION(int, promise_state, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);

static struct note *notes;
static size_t count, capacity;
static struct map by_address; // only while they are reported
static int native_context_type;

static void drop_settled(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (promise_state(notes[i].promise) == PROMISE_PENDING)
            notes[kept++] = notes[i];
        else
            v8_dispose_global(notes[i].promise);
    }
    count = kept;
}

static bool make_room(void)
{
    if (count < capacity)
        return true;
    if (capacity == MOST_PENDING_PROMISES)
        return false;
    drop_settled();
    if (count < capacity / 2)
        return true;
    capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
    notes = realloc(notes, capacity * sizeof *notes);
    if (!notes)
        abort();
    return true;
}

static bool find_users_frame(struct call_frame call, void *context)
{
    struct pending_promise *report = context;
    if (!statements_own_frame(call))
        return ++report->frames_above < FRAMES_SEARCHED;
    report->call.function = id_of_function(call.shared_info);
    report->call.instruction = instruction_of(call);
    return false;
}

static void on_promise(int type, v8_handle promise, v8_handle parent)
{
    if (type != PROMISE_INIT || !is_debugged_thread())
        return;
    HANDLE_SCOPE(debugged);
    struct pending_promise report = {.call.block = current_block(),
                                     .event = current_event(),
                                     .attempt = lineage_attempt(),
                                     .has_parent = *parent != *v8_undefined(debugged)};
    outside_enter();
    if (make_room()) {
        each_frame(find_users_frame, &report);
        notes[count++] = (struct note){.promise = v8_global(debugged, promise), .report = report};
    }
    outside_leave();
}

// The rest reads the heap without allocating, so the addresses stay as they are.

static uint32_t number_of(v8_object object)
{
    return is_smi(object) ? 0 : (uint32_t)(uintptr_t)map_get(&by_address, object);
}

static size_t size_of(v8_object object)
{
    return *(uint8_t *)field_of(map_of(object), MAP_SIZE) * (size_t)WORD;
}

static bool is_inner_context(v8_object object)
{
    int distance = type_of(object) - native_context_type;
    return distance && distance >= -CONTEXT_TYPES_BEFORE_NATIVE &&
           distance <= CONTEXT_TYPES_AFTER_NATIVE;
}

// Gives 0 unless the object is a function that has a scope of its own.
static v8_object context_of(v8_object object)
{
    size_t offset = layout.function_shared + WORD;
    if (is_smi(object) || size_of(object) <= offset || !is_function(&object))
        return 0;
    return is_inner_context(*field_of(object, offset)) ? *field_of(object, offset) : 0;
}

static bool is_builtin(v8_object function)
{
    return !is_script_function(field_of(function, layout.function_shared));
}

// Gives the promise that an object stands for: itself, that of a capability, that of an async
// function, or that of an async generator's first request.
static uint32_t promise_in(v8_object object)
{
    if (is_smi(object) || size_of(object) <= CAPABILITY_PROMISE)
        return 0;
    if (type_of(object) == layout.async_function_type)
        return number_of(*field_of(object, GENERATOR_PROMISE));
    if (type_of(object) != layout.async_function_type + GENERATOR_TYPE_DISTANCE)
        return number_of(object) ?: number_of(*field_of(object, CAPABILITY_PROMISE));
    v8_object request = *field_of(object, ASYNC_GENERATOR_QUEUE);
    bool is_request = request != *v8_undefined(debugged);
    return is_request ? number_of(*field_of(request, REQUEST_PROMISE)) : 0;
}

// Gives the promise that one of V8's own handlers settles in the end, or 0.
static uint32_t settled_by(v8_object function)
{
    v8_object context = context_of(function);
    if (!context || !is_builtin(function))
        return 0;
    for (uint32_t i = CONTEXT_FIRST_SLOT; i < length_of(context); i++)
        if (promise_in(*item_of(context, i)))
            return promise_in(*item_of(context, i));
    return 0;
}

static void report_edge(struct promise_edge edge)
{
    if (edge.waiter && edge.waiter != edge.awaited)
        respond(RESPONSE_PROMISE_EDGE, &edge, sizeof edge);
}

// A handler of the program's may settle any promise whose functions it can see.
static void report_visible_promises(v8_object handler, uint32_t awaited)
{
    v8_object context = context_of(handler);
    if (!context || is_builtin(handler))
        return;
    for (int depth = 0; depth < SCOPES_SEARCHED && is_inner_context(context); depth++) {
        for (uint32_t i = CONTEXT_FIRST_SLOT; i < length_of(context); i++) {
            v8_object value = *item_of(context, i);
            if (layout.context_cell_type && type_of(value) == layout.context_cell_type)
                value = *field_of(value, BOX_CONTENT);
            report_edge((struct promise_edge){
                .waiter = settled_by(value), .awaited = awaited, .is_guess = true});
        }
        context = *item_of(context, CONTEXT_PREVIOUS);
    }
}

// Releases order a reaction's fields differently, so each is known by what it holds. This gives the
// next reaction, or 0.
static v8_object report_reaction(v8_object reaction, uint32_t promise)
{
    v8_handle first = field_of(reaction, WORD), end = field_of(reaction, size_of(reaction));
    v8_object next = 0;
    uint32_t derived = 0;
    for (v8_handle field = first; field < end; field++) {
        if (type_of(*field) == type_of(reaction))
            next = *field;
        else
            derived = promise_in(*field) ?: derived;
    }
    report_edge((struct promise_edge){.waiter = derived, .awaited = promise});
    uint32_t awaited = derived ?: promise;
    for (v8_handle field = first; field < end; field++) {
        report_edge((struct promise_edge){.waiter = settled_by(*field), .awaited = awaited});
        report_visible_promises(*field, awaited);
    }
    return next;
}

static void report_pending(void)
{
    HANDLE_SCOPE(debugged);
    outside_enter();
    drop_settled();
    for (size_t i = 0; i < count; i++) {
        map_put(&by_address, *notes[i].promise, (void *)(i + 1));
        notes[i].report.is_awaited = !is_smi(*field_of(*notes[i].promise, PROMISE_REACTIONS));
        respond(RESPONSE_PENDING_PROMISE, &notes[i].report, sizeof notes[i].report);
    }
    for (size_t i = 0; i < count; i++)
        for (v8_object reaction = *field_of(*notes[i].promise, PROMISE_REACTIONS);
             !is_smi(reaction);)
            reaction = report_reaction(reaction, (uint32_t)i + 1);
}

void pending_watch(uint64_t until)
{
    native_context_type = type_of(*current_context(debugged));
    set_isolate_promise_hook(debugged, on_promise);
    optimizers_allow(HOLD_FOR_DEBUGGER);
    run_until_then(until, report_pending);
}
