// Logs what V8's built-in functions read, change and pass to their callbacks.
#include "replayer/node/agent/flow/state.h"

// The entry of a larger Map is not looked for, since that takes a search.
enum { LARGEST_SEARCHED = 256 };

NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_map, v8_handle);
NODE_FUNCTION(bool, is_set, v8_handle);
NODE_FUNCTION(bool, is_promise, v8_handle);

static uint32_t argument_at(const struct activation *frame, uint32_t index)
{
    return index < frame->operand_count ? frame->operands[index] : 0;
}

// Gives -1 for what has no size, such as a WeakMap.
static int64_t size_of(v8_object receiver)
{
    if (is_array(&receiver))
        return length_of_list(receiver);
    if (!is_map(&receiver) && !is_set(&receiver))
        return -1;
    return describe_found(look_up(&(struct lookup){.kind = WATCH_SIZE, .holder = &receiver}))
        .bits.integer;
}

void effects_begin(struct activation *frame)
{
    struct callout *call = &frame->call;
    v8_object receiver = heap_object_in(call->receiver);
    call->size = size_of(receiver);
    if (call->builtin->effect == EFFECT_NEXT)
        iterators_begin_next(frame);
    if (call->builtin->effect == EFFECT_MATCH)
        copies_note_match(frame);
    if (call->builtin->effect == EFFECT_DATE && !frame->operand_count)
        call->source = SOURCE_CLOCK;
}

// A change of size is a write too, and the reason for it is that the call was made.
static void note_size(struct activation *frame)
{
    const struct callout *call = &frame->call;
    v8_object receiver = heap_object_in(call->receiver);
    int64_t size = size_of(receiver);
    uint32_t name = is_array(&receiver) ? common_texts.length : common_texts.size;
    if (size != call->size)
        log_unexplained_write(frame, member_named(call->receiver, name), integer_value(size));
}

// A Set's entry holds its key. The value of a Map's is unknown if it would take long to find.
static struct flow_value value_of_entry(const struct activation *frame, bool is_present)
{
    v8_object map = heap_object_in(frame->call.receiver);
    struct flow_value key = value_in(argument_at(frame, 0));
    if (!is_present)
        return (struct flow_value){.type = FLOW_UNDEFINED};
    if (!is_map(&map))
        return is_set(&map) ? key : (struct flow_value){0};
    v8_object table = *field_of(map, OBJECT_FIRST_FIELD);
    int32_t used =
        smi_value(*item_of(table, TABLE_COUNT)) + smi_value(*item_of(table, TABLE_DELETED));
    v8_handle entry = item_of(table, ORDERED_BUCKETS + smi_value(*item_of(table, TABLE_CAPACITY)));
    for (int32_t i = 0; i < used && used <= LARGEST_SEARCHED; i++, entry += ORDERED_MAP_ENTRY_WORDS)
        if (has_value(argument_at(frame, 0), describe_value(*entry)))
            return describe_value(entry[1]);
    return (struct flow_value){0};
}

static uint32_t read_from_array(struct activation *frame, struct flow_value value)
{
    const struct callout *call = &frame->call;
    struct flow_value given = value_in(argument_at(frame, 0));
    int64_t index = call->builtin->effect == EFFECT_POP ? -1 : 0;
    if (call->builtin->effect == EFFECT_AT && given.type == FLOW_INTEGER)
        index = given.bits.integer;
    index += index < 0 ? call->size : 0;
    if (index < 0 || index >= call->size)
        return 0;
    struct member member = member_at(call->receiver, (uint64_t)index);
    member.key_input = argument_at(frame, 0);
    uint32_t read = log_read(frame, member, value);
    if (call->builtin->effect == EFFECT_POP)
        log_unexplained_write(frame, member, (struct flow_value){0});
    return read;
}

// Logs what the function has read and written. Gives the operation whose value it returns, or 0.
static uint32_t log_members(struct activation *frame, struct flow_value value)
{
    const struct callout *call = &frame->call;
    uint32_t first = argument_at(frame, 0), second = argument_at(frame, 1);
    switch (call->builtin->effect) {
    case EFFECT_PUSH:
        for (uint32_t i = 0; i < frame->operand_count && call->size >= 0 && !call->has_more; i++)
            log_write(frame, member_at(call->receiver, (uint64_t)call->size + i),
                      frame->operands[i]);
        return 0;
    case EFFECT_POP:
    case EFFECT_SHIFT:
    case EFFECT_AT:
        return read_from_array(frame, value);
    case EFFECT_GET_ENTRY:
        return log_read(frame, member_keyed(call->receiver, first), value);
    case EFFECT_HAS_ENTRY:
        return log_read(frame, member_keyed(call->receiver, first),
                        value_of_entry(frame, value.bits.integer));
    case EFFECT_SET_ENTRY:
    case EFFECT_ADD_ENTRY:
        log_write(frame, member_keyed(call->receiver, first),
                  call->builtin->effect == EFFECT_SET_ENTRY ? second : first);
        return call->receiver;
    case EFFECT_DELETE_ENTRY:
        if (value.bits.integer)
            log_unexplained_write(frame, member_keyed(call->receiver, first),
                                  (struct flow_value){0});
        return 0;
    case EFFECT_REFLECT_GET:
        return has_value(call->returned, value) ? call->returned
                                                : log_read(frame, member_of(first, second), value);
    case EFFECT_REFLECT_SET:
        log_write(frame, member_of(first, second), argument_at(frame, 2));
        return 0;
    case EFFECT_REFLECT_DELETE:
        log_unexplained_write(frame, member_of(first, second), (struct flow_value){0});
        return 0;
    case EFFECT_DEFINE:
        copies_log_definition(frame, member_of(first, second), argument_at(frame, 2));
        return first;
    case EFFECT_MATCH:
        copies_log_match(frame);
        return call->read;
    case EFFECT_REDUCE:
        return call->returned ?: second;
    default:
        return 0;
    }
}

// Gives the id of the object that the function has changed in ways that are not logged, or 0.
static uint32_t log_changes(struct activation *frame)
{
    const struct callout *call = &frame->call;
    uint32_t first = argument_at(frame, 0);
    bool is_known = !call->has_more;
    switch (call->builtin->effect) {
    case EFFECT_PUSH:
        return is_known && call->size >= 0 ? 0 : object_in(call->receiver);
    case EFFECT_SHIFT:
    case EFFECT_CHANGES_RECEIVER:
        return object_in(call->receiver);
    case EFFECT_CHANGES_ARGUMENT:
        return object_in(first);
    case EFFECT_ASSIGN:
        for (uint32_t i = 1; i < frame->operand_count; i++)
            is_known = is_known && copies_log_properties(frame, first, frame->operands[i]);
        return is_known ? 0 : object_in(first);
    default:
        return 0;
    }
}

static struct gathered *gather(const uint32_t *items, uint32_t count)
{
    struct gathered *list = count ? flow_allocate(count * sizeof *list) : NULL;
    for (uint32_t i = 0; i < count; i++)
        list[i] = (struct gathered){.next = i + 1 < count ? &list[i + 1] : NULL, .item = items[i]};
    return list;
}

// With holes in the array, it is not known which callback was for which element.
static void log_mapped(struct activation *frame, uint32_t result)
{
    int64_t count = 0;
    for (const struct gathered *each = frame->call.results; each; each = each->next)
        count++;
    if (count != frame->call.size)
        return;
    for (const struct gathered *each = frame->call.results; each; each = each->next) {
        count--;
        if (each->item)
            log_write(frame, member_at(result, (uint64_t)count), each->item);
    }
}

// Logs or notes what is in the object that the function has made.
static void fill_result(struct activation *frame, uint32_t result)
{
    const struct callout *call = &frame->call;
    struct traced_object *object = traced_object(object_in(result));
    v8_object made = heap_object_in(result);
    enum effect effect = call->builtin->effect;
    if (effect == EFFECT_BIND)
        object->gathered = gather(frame->operands, frame->operand_count);
    else if (effect == EFFECT_ITERATE)
        object->origin = call->receiver;
    else if (effect == EFFECT_NEXT)
        iterators_finish_next(frame, result);
    else if (effect == EFFECT_NEXT_LATER)
        object->parent = object_in(call->receiver);
    else if (effect == EFFECT_MAP)
        log_mapped(frame, result);
    else if (effect == EFFECT_SETTLE && is_promise(&made) && !object->origin)
        promises_note_call(frame, object);
    else if (effect == EFFECT_ALL && is_promise(&made))
        promises_note_all(object, argument_at(frame, 0));
}

uint32_t effects_finish(struct activation *frame, v8_object result)
{
    struct flow_value value = describe_value(result);
    uint32_t given = log_members(frame, value), changed = log_changes(frame);
    enum effect effect = frame->call.builtin->effect;
    if (!changed && effect >= EFFECT_PUSH && effect <= EFFECT_DELETE_ENTRY)
        note_size(frame);
    bool tests = effect == EFFECT_HAS_ENTRY || effect == EFFECT_MATCH;
    uint32_t operation = calls_log_result(frame, value, changed);
    if (tests || has_value(given, value))
        flow_log_input(tests ? ROLE_OPERAND : ROLE_SAME, given);
    if (value.type == FLOW_OBJECT)
        fill_result(frame, operation);
    return operation;
}

uint32_t effects_argument(struct activation *caller, v8_handle base, int32_t index)
{
    const struct callout *call = &caller->call;
    enum effect effect = call->builtin->effect;
    v8_handle arguments = base + RECEIVER_SLOT + 1;
    int32_t element = effect == EFFECT_REDUCE;
    if (effect < EFFECT_VISIT || effect > EFFECT_REDUCE ||
        base[ARGUMENT_COUNT_SLOT] != (v8_object)element + 4)
        return 0;
    if (index < element)
        return call->returned ?: argument_at(caller, 1);
    if (index != element)
        return index == element + 2 ? call->receiver : 0;
    uint64_t key = describe_value(arguments[element + 1]).bits.bits;
    return log_read(caller, member_at(call->receiver, key), describe_value(arguments[element]));
}
