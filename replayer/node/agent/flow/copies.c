// Logs what V8 puts into objects by itself: spread properties, gathered arguments and the like.
#include "replayer/node/agent/flow/state.h"

#include <string.h>

// A larger object is copied in one operation.
enum { MOST_COPIED = 64 };

NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(bool, is_regexp, v8_handle);

// Gives the descriptors of an object that has only plain properties, or else NULL.
static v8_handle plain_properties(v8_object object, uint32_t *count)
{
    if (!is_object(&object) || is_proxy(&object))
        return NULL;
    v8_object map = map_of(object);
    uint32_t bits = *(uint32_t *)field_of(map, MAP_BITS_3);
    *count = bits >> OWN_DESCRIPTORS_SHIFT & OWN_DESCRIPTORS_MASK;
    if (bits & IS_DICTIONARY || *count > MOST_COPIED ||
        *(uint8_t *)field_of(map, MAP_BITS) & HAS_INTERCEPTORS ||
        length_of(*field_of(object, OBJECT_ELEMENTS)))
        return NULL;
    v8_handle entries = field_of(*field_of(map, MAP_DESCRIPTORS), layout.first_descriptor);
    for (size_t i = 0; i < *count; i++)
        if (smi_value(entries[i * ENTRY_WORDS + DESCRIPTOR_DETAILS]) & IS_ACCESSOR)
            return NULL;
    return entries;
}

bool copies_log_properties(struct activation *frame, uint32_t target, uint32_t source)
{
    v8_object from = heap_object_in(source), to = heap_object_in(target);
    uint32_t count;
    v8_handle entry = plain_properties(from, &count);
    if (!entry || !is_object(&to))
        return value_in(source).type != FLOW_OBJECT && value_in(source).type != FLOW_STRING;
    for (; count; count--, entry += ENTRY_WORDS) {
        if (smi_value(entry[DESCRIPTOR_DETAILS]) & IS_NOT_ENUMERABLE ||
            own_value(to, *entry).kind == VALUE_ABSENT)
            continue;
        uint32_t name = name_of_key(describe_value(*entry));
        uint32_t read =
            log_read(frame, member_named(source, name), describe_found(own_value(from, *entry)));
        log_write(frame, member_named(target, name), read);
    }
    return true;
}

static bool log_elements(struct activation *frame, uint32_t target, uint32_t source)
{
    v8_object from = heap_object_in(source), to = heap_object_in(target);
    int64_t length = is_array(&from) && is_array(&to) ? length_of_list(from) : -1;
    if (length < 0 || length > MOST_COPIED || length != length_of_list(to))
        return false;
    for (uint32_t i = 0; i < length; i++)
        log_write(frame, member_at(target, i), members_read_element(frame, source, i));
    return true;
}

void copies_begin(struct activation *frame)
{
    frame->call = (struct callout){0};
    if (frame->at->traits & CHANGES_FIRST) {
        frame->call.receiver = frame->operands[0];
        frame->operands[0] = frame->operands[1];
        frame->operand_count = 1;
    }
    if (frame->operand_count == 1 && !object_in(*frame->operands))
        frame->call.culprit = *frame->operands;
    calls_log(frame, 0, frame->at->name);
}

uint32_t copies_finish(struct activation *frame, v8_object result)
{
    uint32_t target = frame->call.receiver, source = *frame->operands;
    struct flow_value value = describe_value(result);
    if (target)
        return calls_log_result(
            frame, value, copies_log_properties(frame, target, source) ? 0 : object_in(target));
    uint32_t copy = calls_log_result(frame, value, 0);
    if (frame->operand_count == 1 && !log_elements(frame, copy, source))
        copies_log_properties(frame, copy, source);
    return copy;
}

uint32_t copies_gather(struct activation *frame, v8_object array)
{
    uint32_t made = log_plain(frame, FLOW_MAKE, describe_value(array));
    uint32_t first = frame->at->traits & IS_REST ? (uint32_t)frame->function->parameter_count : 0;
    for (uint32_t i = first; i < frame->argument_count; i++)
        log_write(frame, member_at(made, i - first), frame->arguments[i]);
    return made;
}

uint32_t copies_wrap(struct activation *frame, v8_object result)
{
    uint32_t made = log_plain(frame, FLOW_MAKE, describe_value(result));
    log_write(frame, member_named(made, common_texts.value), *frame->operands);
    return made;
}

void copies_log_definition(struct activation *frame, struct member member, uint32_t descriptor)
{
    v8_object object = heap_object_in(descriptor);
    struct value value =
        is_object(&object) ? own_value(object, *common_keys.value) : (struct value){0};
    if (value.kind == VALUE_BITS || value.kind == VALUE_OBJECT)
        log_write(
            frame, member,
            log_read(frame, member_named(descriptor, common_texts.value), describe_found(value)));
}

// A global or sticky expression keeps its place from one match to the next.
void copies_note_match(struct activation *frame)
{
    v8_object expression = heap_object_in(frame->call.receiver);
    if (!is_regexp(&expression))
        return;
    struct flow_value place = describe_found(own_value(expression, *common_keys.last_index));
    if (place.type == FLOW_INTEGER && place.bits.integer)
        frame->call.read =
            log_read(frame, member_named(frame->call.receiver, common_texts.last_index), place);
}

void copies_log_match(struct activation *frame)
{
    v8_object expression = heap_object_in(frame->call.receiver);
    if (!is_regexp(&expression))
        return;
    struct flow_value place = describe_found(own_value(expression, *common_keys.last_index));
    if (frame->call.read || place.bits.integer)
        log_unexplained_write(frame, member_named(frame->call.receiver, common_texts.last_index),
                              place);
}
