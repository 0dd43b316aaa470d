#include "replayer/node/agent/values.h"

#include "recorder/node/versions/v8_bytecode.h"
#include "replayer/node/agent/debugger.h"

#include <string.h>

NODE_FUNCTION(bool, same_value, v8_object, v8_object);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_bigint, v8_handle);
NODE_FUNCTION(bool, is_symbol, v8_handle);
NODE_FUNCTION(v8_handle, make_number, struct isolate *, double);

static const struct value absent = {.kind = VALUE_ABSENT}, computed = {.kind = VALUE_COMPUTED};

static uint64_t watch(struct lookup *lookup, const uint64_t *address)
{
    if (lookup)
        lookup->sentinels[lookup->sentinel_count++] = (struct sentinel){address, *address};
    return *address;
}

static struct value number(double number)
{
    struct value value = {.kind = VALUE_BITS};
    memcpy(&value.content, &number, sizeof number);
    return value;
}

static v8_object the_hole(void)
{
    return v8_undefined(debugged)[HOLE_AFTER_UNDEFINED];
}

// V8 changes a number in place where its box belongs to one field or variable.
static struct value unbox(struct lookup *lookup, v8_object object)
{
    if (is_smi(object))
        return number(smi_value(object));
    if (object == the_hole())
        return absent;
    if (type_of(object) == HEAP_NUMBER_TYPE)
        return (struct value){VALUE_BITS, watch(lookup, field_of(object, BOX_CONTENT))};
    if (!layout.context_cell_type || type_of(object) != layout.context_cell_type)
        return (struct value){VALUE_OBJECT, object};
    uint32_t state = (uint32_t)watch(lookup, field_of(object, CONTEXT_CELL_STATE));
    if (state != HOLDS_INTEGER && state != HOLDS_DOUBLE)
        return unbox(lookup, watch(lookup, field_of(object, BOX_CONTENT)));
    uint64_t bits = watch(lookup, field_of(object, CONTEXT_CELL_NUMBER));
    return state == HOLDS_DOUBLE ? (struct value){VALUE_BITS, bits} : number((int32_t)bits);
}

struct value value_of(v8_object object)
{
    return unbox(NULL, object);
}

v8_handle handle_of(struct value value)
{
    double number;
    memcpy(&number, &value.content, sizeof number);
    return value.kind == VALUE_OBJECT ? v8_local(debugged, value.content)
           : value.kind == VALUE_BITS ? make_number(debugged, number)
                                      : NULL;
}

static struct value read_slot(struct lookup *lookup, v8_handle slot)
{
    return unbox(lookup, watch(lookup, slot));
}

static struct value read_unless_accessor(struct lookup *lookup, v8_handle slot, v8_handle details)
{
    return smi_value(watch(lookup, details)) & IS_ACCESSOR ? computed : read_slot(lookup, slot);
}

bool are_same(struct value a, struct value b)
{
    if (a.kind != b.kind || a.kind != VALUE_OBJECT || a.content == b.content)
        return a.kind == b.kind && a.content == b.content;
    return same_value(layout.objects_have_methods ? (uintptr_t)&a.content : a.content, b.content);
}

static uint32_t map_field(v8_object map, size_t offset, size_t size)
{
    uint32_t field = 0;
    memcpy(&field, field_of(map, offset), size);
    return field;
}

static v8_handle descriptors_of(v8_object map, uint32_t *count)
{
    *count = map_field(map, MAP_BITS_3, 4) >> OWN_DESCRIPTORS_SHIFT & OWN_DESCRIPTORS_MASK;
    return field_of(*field_of(map, MAP_DESCRIPTORS), layout.first_descriptor);
}

size_t own_symbols(v8_object object, v8_object *symbols, size_t most)
{
    uint32_t count;
    v8_handle entry = descriptors_of(map_of(object), &count);
    if (map_field(map_of(object), MAP_BITS_3, 4) & IS_DICTIONARY &&
        type_of(object) != layout.global_object_type) {
        v8_object table = *field_of(object, OBJECT_PROPERTIES);
        entry = item_of(table, FIRST_NAMED);
        count = (uint32_t)smi_value(*item_of(table, TABLE_CAPACITY));
    }
    size_t found = 0;
    for (; count && found < most; count--, entry += ENTRY_WORDS)
        if (type_of(*entry) == SYMBOL_TYPE)
            symbols[found++] = *entry;
    return found;
}

static struct value fast_property(struct lookup *lookup, v8_object map)
{
    v8_object holder = *lookup->holder;
    uint32_t count;
    v8_handle entry = descriptors_of(map, &count);
    for (; count && entry[0] != lookup->key.content; count--)
        entry += ENTRY_WORDS;
    if (!count || smi_value(entry[DESCRIPTOR_DETAILS]) & IS_ACCESSOR)
        return count ? computed : absent;
    size_t index =
        (uint32_t)smi_value(entry[DESCRIPTOR_DETAILS]) >> FIELD_INDEX_SHIFT & FIELD_INDEX_MASK;
    size_t first = map_field(map, MAP_FIRST_FIELD, 1), inside = map_field(map, MAP_SIZE, 1) - first;
    return read_slot(
        lookup, index < inside
                    ? field_of(holder, (first + index) * WORD)
                    : item_of(watch(lookup, field_of(holder, OBJECT_PROPERTIES)), index - inside));
}

// Anything added or deleted changes one of the two counts.
static uint32_t watch_counts(struct lookup *lookup, v8_object table)
{
    return (uint32_t)(smi_value(watch(lookup, item_of(table, TABLE_COUNT))) +
                      smi_value(watch(lookup, item_of(table, TABLE_DELETED))));
}

// The global object's dictionary holds cells, and any other's holds entries.
static struct value slow_property(struct lookup *lookup)
{
    bool global = type_of(*lookup->holder) == layout.global_object_type;
    v8_object table = watch(lookup, field_of(*lookup->holder, OBJECT_PROPERTIES));
    v8_object key = lookup->key.content;
    watch_counts(lookup, table);
    uint32_t mask = (uint32_t)smi_value(*item_of(table, TABLE_CAPACITY)) - 1;
    uint32_t at = *(uint32_t *)field_of(key, NAME_HASH) >> NAME_HASH_SHIFT & mask;
    for (uint32_t step = 1;; at = (at + step++) & mask) {
        v8_handle entry =
            item_of(table, global ? FIRST_GLOBAL + at : FIRST_NAMED + ENTRY_WORDS * at);
        if (*entry == *v8_undefined(debugged))
            return absent;
        if (*entry == the_hole() ||
            (global ? *field_of(*entry, PROPERTY_CELL_NAME) : *entry) != key)
            continue;
        watch(lookup, entry);
        return global ? read_unless_accessor(lookup, field_of(*entry, PROPERTY_CELL_VALUE),
                                             field_of(*entry, PROPERTY_CELL_DETAILS))
                      : read_unless_accessor(lookup, entry + DICTIONARY_VALUE,
                                             entry + DICTIONARY_DETAILS);
    }
}

static struct value sparse_element(struct lookup *lookup, v8_object table)
{
    watch_counts(lookup, table);
    v8_handle entry = item_of(table, FIRST_NUMBERED);
    for (int left = smi_value(*item_of(table, TABLE_CAPACITY)); left--; entry += ENTRY_WORDS)
        if (are_same(value_of(*entry), number((double)lookup->number)))
            return read_unless_accessor(lookup, entry + DICTIONARY_VALUE,
                                        entry + DICTIONARY_DETAILS);
    return absent;
}

static struct value element(struct lookup *lookup, v8_object map)
{
    uint32_t kind = map_field(map, MAP_BITS_2, 1) >> ELEMENTS_KIND_SHIFT;
    v8_object elements = watch(lookup, field_of(*lookup->holder, OBJECT_ELEMENTS));
    if (kind >= DICTIONARY_ELEMENTS)
        return kind == DICTIONARY_ELEMENTS ? sparse_element(lookup, elements) : computed;
    watch(lookup, field_of(elements, FIXED_ARRAY_LENGTH));
    if (lookup->number >= length_of(elements))
        return absent;
    if (kind != PACKED_DOUBLES && kind != HOLEY_DOUBLES)
        return read_slot(lookup, item_of(elements, lookup->number));
    uint64_t bits = watch(lookup, item_of(elements, lookup->number));
    return bits == DOUBLE_HOLE ? absent : (struct value){VALUE_BITS, bits};
}

// An element lies within one aligned word.
static struct value bytes(struct lookup *lookup)
{
    v8_handle data = field_of(*lookup->holder, layout.typed_array_data);
    uintptr_t start =
        watch(lookup, data + TYPED_ARRAY_EXTERNAL) + watch(lookup, data + TYPED_ARRAY_BASE);
    if (!start)
        return absent;
    uintptr_t address = start + lookup->number / MAX_ELEMENT_SIZE;
    struct value value = {.kind = VALUE_BITS};
    watch(lookup, (const uint64_t *)(address - address % WORD));
    memcpy(&value.content, (const void *)address, lookup->number % MAX_ELEMENT_SIZE + 1);
    return value;
}

// Entries stay in the order in which they were added, until the table is replaced.
static struct value entry_of(struct lookup *lookup)
{
    v8_object table = watch(lookup, field_of(*lookup->holder, OBJECT_FIRST_FIELD));
    if (table == *v8_undefined(debugged))
        return absent;
    if (lookup->kind == WATCH_SIZE)
        return read_slot(lookup, item_of(table, TABLE_COUNT));
    if (table != lookup->table)
        lookup->searched = 0;
    lookup->table = table;
    size_t words =
        lookup->kind == WATCH_MAP_ENTRY ? ORDERED_MAP_ENTRY_WORDS : ORDERED_SET_ENTRY_WORDS;
    v8_handle first = item_of(table, ORDERED_BUCKETS + smi_value(*item_of(table, TABLE_CAPACITY)));
    for (uint32_t used = watch_counts(lookup, table); lookup->searched < used; lookup->searched++) {
        v8_handle entry = first + words * lookup->searched;
        if (are_same(value_of(*entry), lookup->key))
            return read_slot(lookup, entry + words - ORDERED_VALUE_FROM_END);
    }
    return absent;
}

struct value look_up(struct lookup *lookup)
{
    lookup->sentinel_count = 0;
    if (lookup->kind == WATCH_FIELD)
        return read_slot(lookup, field_of(*lookup->holder, lookup->number));
    if (lookup->kind == WATCH_BYTES)
        return bytes(lookup);
    if (lookup->kind != WATCH_PROPERTY && lookup->kind != WATCH_ELEMENT)
        return entry_of(lookup);
    v8_object map = watch(lookup, field_of(*lookup->holder, 0));
    if (map_field(map, MAP_BITS, 1) & HAS_INTERCEPTORS &&
        type_of(*lookup->holder) != layout.global_object_type)
        return computed;
    if (lookup->kind == WATCH_ELEMENT)
        return element(lookup, map);
    return map_field(map, MAP_BITS_3, 4) & IS_DICTIONARY ? slow_property(lookup)
                                                         : fast_property(lookup, map);
}

bool keep_value(struct kept_value *kept, struct value value)
{
    if (kept->global)
        kept->value.content = *kept->global;
    if (are_same(kept->value, value))
        return false;
    if (kept->global)
        v8_dispose_global(kept->global);
    *kept = (struct kept_value){
        value, value.kind == VALUE_OBJECT ? v8_global(debugged, &value.content) : NULL};
    return true;
}

bool is_programs_value(v8_object object)
{
    const v8_object *roots = v8_undefined(debugged);
    if (is_smi(object) || object == roots[0] || object == roots[NULL_AFTER_UNDEFINED] ||
        object == roots[TRUE_AFTER_UNDEFINED] || object == roots[FALSE_AFTER_UNDEFINED])
        return true;
    return is_string(object) || type_of(object) == HEAP_NUMBER_TYPE || is_object(&object) ||
           is_bigint(&object) || is_symbol(&object);
}
