// Logs calls, and joins their arguments to the parameters of a traced callee.
#include "replayer/node/agent/flow/state.h"

#include <string.h>

enum { MOST_WRAPPERS = 8 }; // such as bind() and call(), around one function

NODE_FUNCTION(bool, is_function, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(bool, is_typed_array, v8_handle);

static void add_argument(struct activation *frame, uint32_t argument)
{
    if (frame->operand_count < MOST_OPERANDS)
        frame->operands[frame->operand_count++] = argument;
    else
        frame->call.has_more = true;
}

static uint32_t take_first(struct activation *frame)
{
    if (!frame->operand_count)
        return 0;
    uint32_t first = *frame->operands;
    memmove(frame->operands, frame->operands + 1, --frame->operand_count * sizeof first);
    return first;
}

// What is not a short list stays one operand, and then no parameter is taken for an argument.
static void spread(struct activation *frame, uint32_t list)
{
    int64_t length = length_of_list(heap_object_in(list));
    if (length < 0 || length > MOST_OPERANDS - frame->operand_count) {
        frame->call.has_more |= object_in(list) != 0;
        if (list)
            add_argument(frame, list);
        return;
    }
    for (uint32_t i = 0; i < length; i++)
        add_argument(frame, members_read_element(frame, list, i));
}

static void take_applied(struct activation *frame)
{
    uint32_t list = take_first(frame);
    frame->operand_count = 0;
    spread(frame, list);
}

static uint32_t bound_input(struct activation *frame, const struct gathered **known,
                            v8_object value)
{
    if (!*known)
        return log_plain(frame, FLOW_UNSEEN, describe_value(value));
    uint32_t input = (*known)->item;
    *known = (*known)->next;
    return input;
}

static v8_object unbind(struct activation *frame, v8_object function)
{
    const struct gathered *known = traced_object(object_id_if_known(function))->gathered;
    v8_object bound = *field_of(function, BOUND_ARGUMENTS);
    uint32_t later[MOST_OPERANDS], count = frame->operand_count;
    memcpy(later, frame->operands, count * sizeof *later);
    frame->operand_count = 0;
    frame->call.receiver = bound_input(frame, &known, *field_of(function, BOUND_RECEIVER));
    for (uint32_t i = 0; i < length_of(bound) && i <= MOST_OPERANDS; i++)
        add_argument(frame, bound_input(frame, &known, *item_of(bound, i)));
    for (uint32_t i = 0; i < count; i++)
        add_argument(frame, later[i]);
    return *field_of(function, BOUND_TARGET);
}

// Gives the function that gets the call, if `function` only passes it on; or else `function`.
static v8_object see_through(struct activation *frame, v8_object function)
{
    struct callout *call = &frame->call;
    if (type_of(function) == layout.bound_function_type)
        return unbind(frame, function);
    call->builtin = is_function(&function) && !is_proxy(&function) ? builtin_of(function) : NULL;
    enum effect effect = call->builtin ? call->builtin->effect : EFFECT_NONE;
    if (effect < EFFECT_CALL || effect > EFFECT_REFLECT_CONSTRUCT)
        return function;
    call->builtin = NULL;
    function = heap_object_in(effect <= EFFECT_APPLY ? call->receiver : take_first(frame));
    call->constructs = effect == EFFECT_REFLECT_CONSTRUCT;
    call->receiver = call->constructs ? 0 : take_first(frame);
    if (effect != EFFECT_CALL)
        take_applied(frame);
    return function;
}

void calls_log(struct activation *frame, uint32_t callee, uint32_t name)
{
    struct callout *call = &frame->call;
    call->task = stretches_note_task();
    call->event = current_event();
    call->operation = log_operation(frame, (struct flow_operation){.kind = FLOW_CALL, .name = name},
                                    (struct flow_value){0});
    flow_log_input(ROLE_CALLEE, callee);
    flow_log_input(ROLE_HOLDER, call->receiver);
    log_operands(frame);
}

static void take_arguments(struct activation *frame)
{
    const struct instruction *at = frame->at;
    unsigned next = !(at->traits & IS_GLOBAL), count = input_count(at);
    if (at->traits & HAS_RECEIVER)
        frame->call.receiver = register_input(frame, input_slot(at, next++));
    for (; next < count; next++) {
        uint32_t argument = register_input(frame, input_slot(at, next));
        if (at->traits & SPREADS && next + 1 == count)
            spread(frame, argument);
        else
            add_argument(frame, argument);
    }
    for (uint32_t i = 0; at->traits & IS_REST && i < frame->argument_count; i++)
        add_argument(frame, frame->arguments[i]);
}

// Gives the callee's name, unless it is traced.
static uint32_t note_target(struct callout *call, v8_object target)
{
    if (!is_function(&target) || is_proxy(&target) || type_of(target) <= layout.bound_function_type)
        return 0;
    struct traced_function *function = call->builtin ? NULL : function_of(target);
    call->target = object_id(target);
    call->source = call->builtin ? call->builtin->source : function->source;
    call->is_native = function && (function->script <= 0 || function->is_runtimes);
    return function && function->script > 0 && zones_want(function)
               ? 0
               : text_of_function(*field_of(target, layout.function_shared));
}

void calls_begin(struct activation *frame)
{
    static const struct builtin iteration = {.effect = EFFECT_ITERATE};
    const struct instruction *at = frame->at;
    struct callout *call = &frame->call;
    *call = (struct callout){.constructs = at->traits & CONSTRUCTS};
    uint32_t callee = at->traits & IS_GLOBAL ? 0 : register_input(frame, *at->registers);
    if (at->name) { // It is GetIterator, whose one register is the receiver.
        call->culprit = object_in(callee) ? 0 : callee;
        call->receiver = callee;
        call->builtin = &iteration;
        call->is_accessor = true;
        calls_log(frame, 0, at->name);
        return;
    }
    take_arguments(frame);
    v8_object target = at->traits & IS_GLOBAL
                           ? *item_of(native_context_of(frame), (size_t)*at->numbers)
                           : frame->base[*at->registers];
    call->culprit = is_function(&target) ? 0 : callee;
    for (v8_object last = 0, left = MOST_WRAPPERS; target != last && left; left--) {
        last = target;
        target = see_through(frame, target);
    }
    calls_log(frame, callee, note_target(call, target));
    if (call->builtin)
        effects_begin(frame);
}

// Native code that makes an event, or a random number, mostly puts what it gets into a buffer.
static uint32_t buffer_among_arguments(const struct activation *frame)
{
    for (uint32_t i = 0; i < frame->operand_count; i++) {
        v8_object argument = heap_object_in(frame->operands[i]);
        if (is_typed_array(&argument))
            return object_in(frame->operands[i]);
    }
    return 0;
}

uint32_t calls_log_result(struct activation *frame, struct flow_value value, uint32_t changed)
{
    const struct callout *call = &frame->call;
    struct flow_operation operation = {.kind = FLOW_RESULT,
                                       .source = (uint8_t)call->source,
                                       .name = flow_log_at(call->operation)->name,
                                       .object = changed};
    uint32_t result = log_operation(frame, operation, value);
    flow_log_input(ROLE_CALL, call->operation);
    return result;
}

// Loading a module is not input, and a function such as setTimeout() reads the clock for itself.
static enum flow_source source_of_events(const char *name)
{
    if (self.last_event == EVENT_CLOCK || self.last_event == EVENT_DATE)
        return strcmp(name, "uptime") == 0 ? SOURCE_CLOCK : SOURCE_NONE;
    if (strcmp(name, "require") == 0)
        return SOURCE_NONE;
    return self.last_event == EVENT_RANDOM ? SOURCE_RANDOM : SOURCE_OUTSIDE;
}

// Gives the id of what a native function has changed, as its name or its events tell; or 0.
static uint32_t changed_by_native(struct activation *frame)
{
    struct callout *call = &frame->call;
    const char *name = flow_log_text_at(flow_log_at(call->operation)->name);
    v8_object receiver = heap_object_in(call->receiver);
    bool writes = strstr(name, "write") || strstr(name, "Write");
    if (!call->source && call->event != current_event())
        call->source = source_of_events(name);
    if (call->source)
        return writes ? 0 : buffer_among_arguments(frame);
    if (!strncmp(name, "copy", strlen("copy")) || !strncmp(name, "_copy", strlen("_copy"))) {
        unsigned target = is_typed_array(&receiver) ? 0 : 1;
        return target < frame->operand_count ? object_in(frame->operands[target]) : 0;
    }
    if (!writes && strcmp(name, "fill") != 0)
        return 0;
    return is_typed_array(&receiver) ? object_in(call->receiver) : buffer_among_arguments(frame);
}

uint32_t calls_finish(struct activation *frame, v8_object accumulator)
{
    const struct callout *call = &frame->call;
    struct flow_value value = describe_value(accumulator);
    stretches_note_task();
    if (call->has_returned_directly && has_value(call->returned, value))
        return call->returned;
    if (has_value(call->constructed, value))
        return call->constructed;
    if (call->builtin)
        return effects_finish(frame, accumulator);
    bool is_opaque = call->is_native && flow_log_at(call->operation)->name;
    uint32_t result = calls_log_result(frame, value, is_opaque ? changed_by_native(frame) : 0);
    if (value.type == FLOW_OBJECT && has_value(call->returned, value))
        flow_log_input(ROLE_SAME, call->returned);
    return result;
}

// A getter, a setter or a proxy's trap shows only by starting.
static void note_accessor(struct activation *caller)
{
    enum action action = caller->at->action;
    if (caller->call.operation || action < DO_GET || action > DO_DELETE)
        return;
    caller->call = (struct callout){.is_accessor = true, .receiver = caller->member.holder_input};
    calls_log(caller, 0, 0);
}

static uint32_t find_argument(struct activation *frame, struct activation *caller, int32_t index,
                              struct flow_value value)
{
    if (!caller)
        return index == 0 ? promises_argument(value) : 0;
    const struct callout *call = &caller->call;
    uint32_t argument = 0;
    if (frame->is_direct && index < 0)
        argument = call->receiver;
    else if (frame->is_direct && (uint32_t)index + call->has_more < caller->operand_count)
        argument = caller->operands[index];
    else if (call->builtin && index >= 0)
        argument = effects_argument(caller, frame->base, index);
    return has_value(argument, value) ? argument : 0;
}

// The receiver has the index -1.
static uint32_t log_parameter(struct activation *frame, struct activation *caller, int32_t index)
{
    int32_t slot = RECEIVER_SLOT + 1 + index;
    struct flow_value value = describe_value(frame->base[slot]);
    if (value.type == FLOW_NO_VALUE)
        return 0;
    if (index < 0 && caller && frame->is_direct && caller->call.constructs)
        return caller->call.constructed = log_plain(frame, FLOW_MAKE, value);
    struct flow_operation parameter = {.kind = FLOW_PARAMETER,
                                       .name = index < 0 ? common_texts.receiver : 0,
                                       .key = (uint64_t)(slot - frame->function->lowest_slot)};
    uint32_t argument = find_argument(frame, caller, index, value);
    if (argument)
        return log_same(frame, parameter, argument);
    uint32_t operation = log_operation(frame, parameter, value);
    flow_log_input(ROLE_CALL, caller ? caller->call.operation : 0);
    return operation;
}

static void log_parameters(struct activation *frame, struct activation *caller)
{
    const struct traced_function *function = frame->function;
    for (int32_t i = function->uses_receiver ? -1 : 0; i < function->parameter_count; i++)
        *shadow_at(frame, RECEIVER_SLOT + 1 + i) = log_parameter(frame, caller, i);
    if (!function->gathers)
        return;
    v8_object count = frame->base[ARGUMENT_COUNT_SLOT] - 1;
    frame->argument_count = count < MOST_OPERANDS ? (uint32_t)count : MOST_OPERANDS;
    frame->arguments = flow_allocate(frame->argument_count * sizeof *frame->arguments);
    for (int32_t i = 0; i < (int32_t)frame->argument_count; i++)
        frame->arguments[i] = i < function->parameter_count
                                  ? *shadow_at(frame, RECEIVER_SLOT + 1 + i)
                                  : log_parameter(frame, caller, i);
}

void calls_enter(struct activation *frame, struct activation *caller)
{
    struct flow_value closure = describe_value(frame->base[FUNCTION_SLOT]);
    if (caller && caller->has_begun)
        note_accessor(caller);
    const struct callout *call = caller && caller->call.operation ? &caller->call : NULL;
    frame->is_direct = call && (call->is_accessor || call->target == closure.bits.object);
    frame->is_in_call = frame->is_direct || (call && call->task == stretches_note_task());
    frame->enter = log_plain(frame, FLOW_ENTER, closure);
    flow_log_input(ROLE_CALL, call && frame->is_in_call ? call->operation : 0);
    log_parameters(frame, frame->is_in_call ? caller : NULL);
}
