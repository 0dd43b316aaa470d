// Remembers what has settled each promise, so that an `await` or a callback can lead there.
//
// While a debugger is on, V8 tells its runtime of each promise that is made or settled, and of each
// callback that it is about to run. A chained promise has a *parent*, and its callback runs in a
// task that is known by the chained one.
#include "replayer/node/agent/flow/state.h"

enum { MOST_COMBINED = 1024 };

NODE_FUNCTION(void, set_isolate_promise_hook, struct isolate *,
              void (*)(int, v8_handle, v8_handle));
NODE_FUNCTION(bool, is_promise, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_array, v8_handle);

static uint32_t running_parent; // the promise whose callback is running

static bool is_listening(void)
{
    return is_tracing && is_debugged_thread();
}

static void on_promise(int type, v8_handle promise, v8_handle parent)
{
    if (!is_listening())
        return;
    outside_enter();
    uint32_t known = object_id_if_known(type == PROMISE_INIT ? *parent : *promise);
    if (type == PROMISE_INIT && known)
        traced_object(object_id(*promise))->parent = known;
    if (type == PROMISE_BEFORE || type == PROMISE_AFTER) {
        running_parent = type == PROMISE_BEFORE && known ? traced_object(known)->parent : 0;
        activations_note_task();
    }
    outside_leave();
}

void promises_prepare(void)
{
    set_isolate_promise_hook(debugged, on_promise);
}

static uint32_t origin_if_same(uint32_t promise, struct flow_value value)
{
    uint32_t origin = promise ? traced_object(promise)->origin : 0;
    return has_value(origin, value) ? origin : 0;
}

uint32_t promises_argument(struct flow_value value)
{
    return origin_if_same(running_parent, value);
}

// The call gets the value with which it settles the promise.
void promises_note_call(struct activation *frame, struct traced_object *promise)
{
    struct flow_operation *call = flow_log_at(frame->call.operation);
    struct flow_value value = frame->operand_count ? value_in(*frame->operands)
                                                   : (struct flow_value){.type = FLOW_UNDEFINED};
    if (value.type == FLOW_OBJECT && traced_object((uint32_t)value.bits.object) == promise)
        return;
    call->type = (uint8_t)value.type;
    call->value = value.bits;
    promise->origin = frame->call.operation;
}

void promises_note_all(struct traced_object *promise, uint32_t list)
{
    v8_object array = heap_object_in(list);
    int64_t length = is_array(&array) ? length_of_list(array) : 0;
    for (int64_t i = length; i-- > 0 && length <= MOST_COMBINED;) {
        struct flow_value each = describe_found(own_element(array, (uint32_t)i));
        struct gathered *item = flow_allocate(sizeof *item);
        *item =
            (struct gathered){.next = promise->gathered,
                              .item = each.type == FLOW_OBJECT ? (uint32_t)each.bits.object : 0};
        promise->gathered = item;
    }
}

// An async function's own promise is settled by the instruction that now begins.
void promises_settle_own(struct activation *frame)
{
    uint32_t value = register_input(frame, input_slot(frame->at, 1));
    if (frame->at->action == DO_RESOLVE)
        value = log_same(frame, (struct flow_operation){.kind = FLOW_RETURN}, value);
    else if (has_value(frame->caught, value_in(value)))
        value = frame->caught;
    frame->operands[frame->operand_count++] = value;
    v8_object generator = frame->base[input_slot(frame->at, 0)];
    if (type_of(generator) != layout.async_function_type)
        traced_object(object_id(generator))->origin = value;
}

static bool is_settling_call(const struct activation *frame, struct flow_value value)
{
    if (!frame->has_begun || !frame->call.operation || !frame->call.builtin ||
        frame->call.builtin->effect != EFFECT_SETTLE)
        return false;
    return frame->operand_count ? has_value(*frame->operands, value) : value.type == FLOW_UNDEFINED;
}

static void note_origin(struct traced_object *promise, struct flow_value value)
{
    struct activation *frame = innermost;
    enum action action = frame && frame->has_begun ? frame->at->action : DO_NOTHING;
    if ((action == DO_RESOLVE || action == DO_REJECT) && has_value(*frame->operands, value))
        promise->origin = *frame->operands;
    else if (frame && is_settling_call(frame, value))
        promises_note_call(frame, promise);
    else if (has_value(activations_last_exit(), value))
        promise->origin = activations_last_exit();
    else
        promise->origin =
            origin_if_same(running_parent, value) ?: origin_if_same(promise->parent, value);
}

void flow_note_settling(v8_object promise, v8_object value)
{
    if (!is_listening())
        return;
    outside_enter();
    // An async function may settle its promise before any traced code has seen that.
    bool is_traced = innermost && innermost->has_begun &&
                     (innermost->at->action >= DO_RESOLVE || innermost->call.builtin);
    uint32_t id = is_traced || running_parent || activations_last_exit()
                      ? object_id(promise)
                      : object_id_if_known(promise);
    if (id && is_promise(&value))
        object_id(value); // so that the promise that V8 chains to it gets a parent
    else if (id)
        note_origin(traced_object(id), describe_value(value));
    outside_leave();
}

// The array of Promise.all() is filled where it is awaited.
static void log_combined(struct activation *frame, uint32_t resume, const struct gathered *promises)
{
    v8_object array = heap_object_in(resume);
    for (uint32_t i = 0; promises && is_array(&array); promises = promises->next, i++) {
        uint32_t origin = origin_if_same(promises->item, describe_found(own_element(array, i)));
        if (origin)
            log_write(frame, member_at(resume, i), origin);
    }
}

// The promise of an async generator's next() has the generator for its parent.
static void log_yielded(struct activation *frame, uint32_t resume, uint32_t generator)
{
    v8_object result = heap_object_in(resume);
    uint32_t origin =
        generator && is_object(&result)
            ? origin_if_same(generator, describe_found(own_value(result, *common_keys.value)))
            : 0;
    if (origin)
        log_write(frame, member_named(resume, common_texts.value), origin);
}

uint32_t promises_resume(struct activation *frame, v8_object result)
{
    struct flow_value value = describe_value(result);
    v8_object generator = frame->base[*frame->at->registers];
    uint32_t awaited = frame->awaited, promise = object_in(awaited);
    uint32_t origin = origin_if_same(promise, value);
    if (frame->is_direct && !awaited && frame->caller->operand_count)
        awaited = *frame->caller->operands; // It is the argument of next().
    if (has_value(awaited, value))
        origin = awaited;
    struct flow_operation operation = {.kind = FLOW_RESUME,
                                       .is_rejection =
                                           smi_value(*field_of(generator, GENERATOR_RESUME_MODE)) >=
                                           RESUME_BY_THROWING};
    uint32_t resume = log_operation(frame, operation, value);
    flow_log_input(ROLE_SAME, origin);
    flow_log_input(ROLE_HOLDER, origin == awaited ? 0 : awaited);
    frame->awaited = 0;
    if (operation.is_rejection)
        frame->caught = resume;
    v8_object held = heap_object_in(awaited);
    if (!is_promise(&held) || operation.is_rejection || origin)
        return resume;
    log_combined(frame, resume, traced_object(promise)->gathered);
    log_yielded(frame, resume, traced_object(promise)->parent);
    return resume;
}
