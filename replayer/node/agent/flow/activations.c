// Keeps the stack of traced frames as they start, return, suspend and are unwound.
#include "replayer/node/agent/flow/state.h"

#include <string.h>

// An async function's own handler comes to its rejection within this many instructions.
enum { LONGEST_HIDDEN_HANDLER = 12 };

struct activation *innermost;

static uint32_t in_flight; // what has thrown the exception that no traced handler has got yet
static uint32_t last_exit, count_at_exit;

static size_t size_of_activation(const struct traced_function *function)
{
    size_t slots = (size_t)(function->highest_slot - function->lowest_slot) + 1;
    return sizeof(struct activation) + slots * sizeof(uint32_t);
}

static struct activation *make_activation(struct traced_function *function)
{
    struct activation *frame = function->spare;
    if (frame) {
        function->spare = frame->caller;
        memset(frame, 0, size_of_activation(function));
    } else {
        frame = flow_allocate(size_of_activation(function));
    }
    frame->function = function;
    return frame;
}

static void release(struct activation *frame)
{
    frame->caller = frame->function->spare;
    frame->function->spare = frame;
}

static struct activation *take_suspended(const struct traced_function *function,
                                         v8_object generator)
{
    struct traced_object *object = traced_object(object_id_if_known(generator));
    struct activation *frame = object->suspended;
    object->suspended = NULL;
    return frame && frame->drops == function->drops ? frame : NULL;
}

static bool is_resuming(v8_handle base, const struct instruction *at)
{
    return at->action == DO_CONTINUE && base[*at->registers] != *v8_undefined(debugged);
}

bool activations_is_cold(struct traced_function *function, v8_handle base,
                         const struct instruction *at)
{
    if (is_resuming(base, at))
        return traced_object(object_id_if_known(base[*at->registers]))->suspended;
    function->entries += at == function->instructions;
    return !at->has_run && !(at->traits & IS_BACKWARD);
}

// Gives the function's only frame, with the shadows that still hold; or NULL.
static struct activation *take_dropped(struct traced_function *function, v8_handle base)
{
    struct activation *frame = function->entries == 1 ? function->dropped : NULL;
    function->dropped = NULL;
    for (int32_t slot = function->lowest_slot; frame && slot <= function->highest_slot; slot++) {
        uint32_t *shadow = shadow_at(frame, slot);
        if (*shadow && !has_value(*shadow, describe_value(base[slot])))
            *shadow = 0;
    }
    return frame;
}

struct activation *activations_open(struct traced_function *function, v8_handle base,
                                    struct instruction *at)
{
    bool is_resumed = is_resuming(base, at);
    bool starts = !is_resumed && at == function->instructions;
    function->entries += starts;
    struct activation *frame =
        is_resumed ? take_suspended(function, base[*at->registers]) : take_dropped(function, base);
    struct activation *caller = innermost;
    frame = frame ?: make_activation(function);
    frame->base = base;
    frame->drops = function->drops;
    frame->caller = caller;
    frame->at = at;
    innermost = frame;
    stretches_note_task();
    if (is_resumed)
        frame->is_in_call = frame->is_direct = caller && caller->call.operation &&
                                               caller->call.builtin &&
                                               caller->call.builtin->effect == EFFECT_RESUME;
    if (starts)
        calls_enter(frame, caller);
    else if (!frame->enter)
        frame->enter = log_plain(frame, FLOW_ENTER, describe_value(base[FUNCTION_SLOT]));
    frame->at = NULL;
    return frame;
}

static void note_exit(uint32_t operation)
{
    last_exit = operation;
    count_at_exit = flow_log_count();
}

uint32_t activations_last_exit(void)
{
    return count_at_exit == flow_log_count() ? last_exit : 0;
}

void activations_note_task(void)
{
    last_exit = 0;
}

static void leave(struct activation *frame, uint32_t result)
{
    struct activation *caller = frame->caller;
    zones_note_exit(frame);
    innermost = caller;
    note_exit(result);
    if (!caller || !caller->call.operation || !frame->is_in_call)
        return;
    struct callout *call = &caller->call;
    call->returned = result;
    call->has_returned_directly = frame->is_direct;
    if (call->builtin && call->builtin->effect == EFFECT_MAP) {
        struct gathered *item = flow_allocate(sizeof *item);
        *item = (struct gathered){.next = call->results, .item = result};
        call->results = item;
    }
}

// An async function has logged its return already, and now gives its promise.
void activations_return(struct activation *frame, v8_object accumulator)
{
    struct flow_operation operation = {.kind = FLOW_RETURN};
    leave(frame, frame->function->is_async
                     ? 0
                     : log_same(frame, operation, accumulator_input(frame, accumulator)));
    release(frame);
}

void activations_suspend(struct activation *frame, v8_object accumulator)
{
    traced_object(object_id(frame->base[*frame->at->registers]))->suspended = frame;
    leave(frame, frame->function->is_async ? 0 : accumulator_input(frame, accumulator));
    frame->accumulator = 0;
}

// Whatever a loop around the frame's instruction stores to may change unseen.
static void keep_dropped(struct activation *frame)
{
    struct traced_function *function = frame->function;
    uint32_t here = (uint32_t)(frame->at - function->instructions), first = here, last = here;
    for (uint32_t i = here; i < function->count; i++) {
        const struct instruction *at = &function->instructions[i];
        if (at->traits & IS_BACKWARD && at->target <= first) {
            first = at->target;
            last = i;
        }
    }
    for (uint32_t i = first; i <= last; i++)
        for (int out = 0; out < function->instructions[i].out_count; out++)
            *shadow_at(frame, function->instructions[i].out - out) = 0;
    frame->accumulator = frame->awaited = frame->call.operation = 0;
    frame->position = frame->statement = (struct hit){0};
    frame->is_catching = false;
    function->dropped = frame;
}

void activations_drop(struct traced_function *function)
{
    for (struct activation **link = &innermost; *link;) {
        struct activation *frame = *link;
        if (frame->function != function) {
            link = &frame->caller;
            continue;
        }
        *link = frame->caller;
        if (function->entries == 1)
            keep_dropped(frame);
        else
            release(frame);
    }
}

// V8 also has handlers for `finally`, for closing iterators, and around each async function.
static bool is_written_catch(const struct instruction *at)
{
    if (at->action == DO_STORE && at[1].action == DO_CONSTANT)
        return false;
    for (int i = 0; i < LONGEST_HIDDEN_HANDLER && at[i].bytecode; i++)
        if (at[i].action >= DO_CALL)
            return at[i].action != DO_REJECT;
    return true;
}

// The catch is logged at the instruction that threw, since a handler has no line of its own.
void activations_catch(struct activation *frame, const struct instruction *handler)
{
    frame->is_catching = false;

    stretches_note_task();
    struct flow_operation operation = {.kind = FLOW_CATCH, .key = site_of(frame, handler)};
    if (is_written_catch(handler))
        in_flight = log_same(frame, operation, in_flight);
    frame->accumulator = frame->caught = in_flight;
    in_flight = 0;
}

static uint32_t log_throw(struct activation *frame, struct flow_value exception)
{
    const struct instruction *at = frame->at;
    struct flow_operation operation = {.kind = FLOW_THROW};
    if (at->traits & IS_RETHROW && has_value(frame->caught, exception))
        return frame->caught;
    if (at->action == DO_THROW && frame->has_begun)
        return log_same(frame, operation, *frame->operands);
    if (has_value(in_flight, exception))
        return in_flight;
    bool is_call = frame->has_begun && frame->call.operation;
    if (is_call && frame->call.is_native && frame->call.event != current_event())
        operation.source = SOURCE_OUTSIDE;
    uint32_t thrown = log_operation(frame, operation, exception);
    if (is_call && frame->call.culprit) {
        flow_log_input(ROLE_OPERAND, frame->call.culprit);
    } else if (is_call) {
        flow_log_input(ROLE_CALL, frame->call.operation);
    } else if (frame->has_begun && at->action >= DO_GET && at->action <= DO_DELETE) {
        flow_log_input(ROLE_OPERAND, frame->member.holder_input);
    } else if (frame->has_begun) {
        log_operands(frame);
    }
    return thrown;
}

// Nothing is logged for an exception that stays within untraced code.
void flow_note_unwinding(v8_object exception)
{
    if (!is_tracing || !is_debugged_thread() || !innermost)
        return;
    v8_handle handler = isolate_word(debugged, layout.isolate_handler_stack);
    uintptr_t stack = *handler, base = handler[HANDLER_FRAME_AFTER_STACK];
    if ((uintptr_t)innermost->base >= stack && (uintptr_t)innermost->base != base)
        return;
    outside_enter();
    stretches_note_task();
    in_flight = log_throw(innermost, describe_value(exception));
    note_exit(in_flight);
    while (innermost && (uintptr_t)innermost->base < stack) {
        struct activation *frame = innermost;
        zones_note_exit(frame);
        innermost = frame->caller;
        release(frame);
    }
    if (innermost && (uintptr_t)innermost->base == base) {
        zones_note_exit(innermost);
        innermost->is_catching = true;
    }
    outside_leave();
}
