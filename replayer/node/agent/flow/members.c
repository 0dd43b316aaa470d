// Logs the reads and writes of properties and elements, among them the globals.
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/flow/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_SIZE = 32, LONGEST_INDEX = 15, MOST_PROTOTYPES = 8 };

NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(v8_object, bytecode_of, v8_handle, struct isolate *);

static struct map set_variables; // the names that the program has put into its environment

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

struct member member_keyed(uint32_t collection, uint32_t key)
{
    struct member member = member_at(collection, value_in(key).bits.bits);
    member.key_input = key;
    return member;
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

v8_object members_global(const struct activation *frame)
{
    return *item_of(native_context_of(frame), CONTEXT_GLOBAL_PROXY);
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
        frame->member.object = object_id(members_global(frame));
    if (at->action == DO_SET)
        frame->operands[frame->operand_count++] = accumulator_input(frame, accumulator);
}

// Apart from the globals of a `vm` context, only `process.env` has interceptors.
static bool is_environment(v8_object object)
{
    return !is_smi(object) && *(uint8_t *)field_of(map_of(object), MAP_BITS) & HAS_INTERCEPTORS &&
           type_of(object) != layout.global_object_type;
}

uint32_t members_find_inherited(v8_object holder, v8_object name)
{
    for (int i = 0; i < MOST_PROTOTYPES && is_object(&holder); i++) {
        int kind = own_value(holder, name).kind;
        if (kind != VALUE_ABSENT)
            return i && kind != VALUE_COMPUTED ? object_id(holder) : 0;
        holder = *field_of(map_of(holder), MAP_PROTOTYPE);
    }
    return 0;
}

static v8_object name_in(const struct activation *frame)
{
    v8_object code = bytecode_of(shared_info_in(frame->base), debugged);
    return *item_of(*field_of(code, layout.bytecode_constants), (size_t)*frame->at->numbers);
}

static uint32_t read_member(struct activation *frame, struct flow_value value)
{
    struct member member = frame->member;
    v8_object holder = heap_object_in(member.holder_input);
    if (frame->function->is_users && frame->at->traits & IS_NAMED && holder)
        member.object = members_find_inherited(holder, name_in(frame)) ?: member.object;
    uint32_t read = log_read(frame, member, value);
    if (is_environment(holder) && !map_get(&set_variables, member.name))
        flow_log_at(read)->source = SOURCE_OUTSIDE;
    return read;
}

// The environment holds only strings. Gives what has made the string, or else `value`.
static uint32_t as_variable(struct activation *frame, uint32_t value)
{
    char text[KEY_SIZE];
    struct flow_value given = value_in(value);
    if (given.type == FLOW_STRING || given.type == FLOW_OBJECT)
        return value;
    snprintf(text, sizeof text, "%" PRId64, given.bits.integer);
    uint32_t string = name_of_key(given) ?: flow_log_text(text, sizeof text);
    struct flow_operation conversion = {.kind = FLOW_COMPUTE,
                                        .name = flow_log_text("String", SIZE_MAX)};
    union flow_bits bits = {.text = string, .length = (uint32_t)strlen(flow_log_text_at(string))};
    uint32_t operation =
        log_operation(frame, conversion, (struct flow_value){.type = FLOW_STRING, .bits = bits});
    flow_log_input(ROLE_OPERAND, value);
    return operation;
}

// To delete the member, `value` is 0.
static void write_member(struct activation *frame, uint32_t value)
{
    struct member member = frame->member;
    if (member.name && is_environment(heap_object_in(member.holder_input))) {
        map_take(&set_variables, member.name);
        map_put(&set_variables, member.name, &set_variables);
        value = value ? as_variable(frame, value) : 0;
    }
    log_write(frame, member, value);
}

uint32_t members_finish(struct activation *frame, v8_object accumulator)
{
    const struct callout *call = &frame->call;
    if (frame->at->action == DO_SET) {
        if (!call->operation)
            write_member(frame, *frame->operands);
        return 0;
    }
    struct flow_value value = describe_value(accumulator);
    if (call->operation && has_value(call->returned, value))
        return call->returned;
    if (frame->at->action == DO_GET)
        return read_member(frame, value);
    write_member(frame, 0);
    return log_plain(frame, FLOW_CONSTANT, value);
}
