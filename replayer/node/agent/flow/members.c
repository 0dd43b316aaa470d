// Logs the reads and writes of properties and elements, among them the globals.
#include "replayer/node/agent/flow/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_SIZE = 32, LONGEST_INDEX = 15, MOST_PROTOTYPES = 8 };

NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(v8_object, bytecode_of, v8_handle, struct isolate *);

static bool is_index(const char *text)
{
    if (*text < '0' || *text > '9')
        return false;
    size_t digits = strspn(text, "0123456789");
    return !text[digits] && digits <= LONGEST_INDEX && (*text != '0' || digits == 1);
}

uint32_t name_of_key(struct flow_value key)
{
    char text[KEY_SIZE];
    switch (key.type) {
    case FLOW_STRING:
        return is_index(flow_log_text_at(key.bits.text)) ? 0 : key.bits.text;
    case FLOW_OBJECT:
        return traced_object((uint32_t)key.bits.object)->name
                   ?: flow_log_text("[object Object]", SIZE_MAX);
    case FLOW_INTEGER:
        if (key.bits.integer >= 0)
            return 0;
        snprintf(text, sizeof text, "%" PRId64, key.bits.integer);
        return flow_log_text(text, sizeof text);
    case FLOW_FLOAT:
        snprintf(text, sizeof text, "%.15g", key.bits.real);
        return flow_log_text(key.bits.real == key.bits.real ? text : "NaN", sizeof text);
    case FLOW_BOOLEAN:
        return flow_log_text(key.bits.integer ? "true" : "false", SIZE_MAX);
    default:
        return flow_log_text(key.type == FLOW_NULL ? "null" : "undefined", SIZE_MAX);
    }
}

struct member member_named(uint32_t holder, uint32_t name)
{
    return (struct member){.object = object_in(holder), .name = name, .holder_input = holder};
}

struct member member_at(uint32_t holder, uint64_t index)
{
    return (struct member){.object = object_in(holder), .key = index, .holder_input = holder};
}

struct member member_of(uint32_t holder, uint32_t key)
{
    struct flow_value value = value_in(key);
    struct member member = member_named(holder, name_of_key(value));
    member.key_input = key;
    if (!member.name)
        member.key = value.type == FLOW_STRING && value.bits.text
                         ? strtoull(flow_log_text_at(value.bits.text), NULL, 10)
                         : value.bits.bits;
    return member;
}

uint32_t members_read_element(struct activation *frame, uint32_t array, uint32_t index)
{
    struct value element = own_element(heap_object_in(array), index);
    struct flow_value value = element.kind == VALUE_ABSENT
                                  ? (struct flow_value){.type = FLOW_UNDEFINED}
                                  : describe_found(element);
    return log_read(frame, member_at(array, index), value);
}

static v8_object global_of(const struct activation *frame)
{
    v8_object native_context = *field_of(map_of(frame->base[CONTEXT_SLOT]), MAP_CONSTRUCTOR);
    return *item_of(native_context, CONTEXT_GLOBAL_PROXY);
}

// The operands are left as the arguments of an accessor.
void members_begin(struct activation *frame, v8_object accumulator)
{
    const struct instruction *at = frame->at;
    uint32_t holder = at->traits & IS_GLOBAL ? 0 : register_input(frame, *at->registers);
    if (at->traits & IS_NAMED)
        frame->member = member_named(holder, at->name);
    else if (at->action == DO_SET)
        frame->member = member_of(holder, register_input(frame, at->registers[1]));
    else
        frame->member = member_of(holder, accumulator_input(frame, accumulator));
    if (at->traits & IS_GLOBAL)
        frame->member.object = object_id(global_of(frame));
    if (at->action == DO_SET)
        frame->operands[frame->operand_count++] = accumulator_input(frame, accumulator);
}

static bool has_interceptors(v8_object object)
{
    return !is_smi(object) && *(uint8_t *)field_of(map_of(object), MAP_BITS) & HAS_INTERCEPTORS;
}

// Gives the id of the prototype that has the user's named property, or else 0.
static uint32_t find_inherited(const struct activation *frame, v8_object holder)
{
    v8_object code = bytecode_of(shared_info_in(frame->base), debugged);
    v8_object name =
        *item_of(*field_of(code, layout.bytecode_constants), (size_t)*frame->at->numbers);
    for (int i = 0; i < MOST_PROTOTYPES && is_object(&holder); i++) {
        int kind = own_value(holder, name).kind;
        if (kind != VALUE_ABSENT)
            return i && kind != VALUE_COMPUTED ? object_id(holder) : 0;
        holder = *field_of(map_of(holder), MAP_PROTOTYPE);
    }
    return 0;
}

// Of the objects that the user's code reads, only `process.env` has interceptors.
static uint32_t read_member(struct activation *frame, struct flow_value value)
{
    struct member member = frame->member;
    v8_object holder = heap_object_in(member.holder_input);
    bool is_environment = has_interceptors(holder);
    if (frame->function->is_users && frame->at->traits & IS_NAMED && holder && !is_environment)
        member.object = find_inherited(frame, holder) ?: member.object;
    uint32_t read = log_read(frame, member, value);
    if (is_environment &&
        type_of(*field_of(map_of(holder), MAP_PROTOTYPE)) != layout.global_object_type)
        flow_log_at(read)->source = SOURCE_OUTSIDE;
    return read;
}

uint32_t members_finish(struct activation *frame, v8_object accumulator)
{
    const struct callout *call = &frame->call;
    if (frame->at->action == DO_SET) {
        if (!call->operation)
            log_write(frame, frame->member, *frame->operands);
        return 0;
    }
    struct flow_value value = describe_value(accumulator);
    if (call->operation && has_value(call->returned, value))
        return call->returned;
    if (frame->at->action == DO_GET)
        return read_member(frame, value);
    log_unexplained_write(frame, frame->member, (struct flow_value){0});
    return log_plain(frame, FLOW_CONSTANT, value);
}
