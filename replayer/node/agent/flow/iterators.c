// Logs which member the iterator of an array, a Map or a Set has read for each of its results.
#include "replayer/node/agent/flow/state.h"

NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_map, v8_handle);
NODE_FUNCTION(bool, is_set, v8_handle);

static uint32_t collection_of(const struct activation *frame)
{
    return traced_object(object_in(frame->call.receiver))->origin;
}

// An array's iterator lets go of the array at its end, so it is read beforehand.
void iterators_begin_next(struct activation *frame)
{
    v8_object iterator = heap_object_in(frame->call.receiver);
    v8_object array = heap_object_in(collection_of(frame));
    if (type_of(iterator) != layout.array_iterator_type || !is_array(&array) ||
        *field_of(iterator, ITERATOR_ARRAY) != array ||
        *field_of(iterator, ITERATOR_KIND) == smi_of(ITERATES_KEYS))
        return;
    v8_object index = *field_of(iterator, ITERATOR_INDEX);
    if (is_smi(index) && smi_value(index) < length_of_list(array))
        frame->call.read =
            members_read_element(frame, collection_of(frame), (uint32_t)smi_value(index));
}

// Gives the read of the entry that the iterator has just passed, or 0.
static uint32_t read_entry(struct activation *frame)
{
    v8_object iterator = heap_object_in(frame->call.receiver);
    v8_object collection = heap_object_in(collection_of(frame));
    if (!is_map(&collection) && !is_set(&collection))
        return 0;
    v8_object table = *field_of(collection, OBJECT_FIRST_FIELD);
    int32_t index = smi_value(*field_of(iterator, COLLECTION_ITERATOR_INDEX)) - 1;
    if (*field_of(iterator, COLLECTION_ITERATOR_TABLE) != table || index < 0)
        return 0;
    size_t words = is_map(&collection) ? ORDERED_MAP_ENTRY_WORDS : ORDERED_SET_ENTRY_WORDS;
    v8_handle entry = item_of(table, ORDERED_BUCKETS + smi_value(*item_of(table, TABLE_CAPACITY))) +
                      words * (size_t)index;
    uint32_t key = log_plain(frame, FLOW_CONSTANT, describe_value(*entry));
    return log_read(frame, member_keyed(collection_of(frame), key),
                    describe_value(entry[words - ORDERED_VALUE_FROM_END]));
}

// The result has the member's value, or else a pair whose second has it.
void iterators_finish_next(struct activation *frame, uint32_t result)
{
    uint32_t read = frame->call.read ?: read_entry(frame);
    v8_object value = *field_of(heap_object_in(result), OBJECT_FIRST_FIELD);
    if (!read)
        return;
    if (has_value(read, describe_value(value)))
        log_write(frame, member_named(result, common_texts.value), read);
    else if (is_array(&value) && has_value(read, describe_found(own_element(value, 1))))
        log_write(frame, (struct member){.object = object_id(value), .key = 1}, read);
}
