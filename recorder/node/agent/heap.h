// Reads objects straight from V8's heap. This is for code that may not call V8, because it runs as
// a block begins in optimised code, where the collector could not walk the stack.
#pragma once

#include "recorder/node/agent/frames.h"

static inline bool is_smi(v8_object object)
{
    return !(object & HEAP_OBJECT_TAG);
}

static inline int32_t smi_value(v8_object object)
{
    return (int32_t)(object >> SMI_SHIFT);
}

static inline v8_object smi_of(int32_t value)
{
    return (v8_object)value << SMI_SHIFT;
}

static inline v8_object map_of(v8_object object)
{
    return *field_of(object, 0);
}

// Gives the instance type, or -1 for a Smi.
static inline int type_of(v8_object object)
{
    return is_smi(object) ? -1 : *(uint16_t *)field_of(map_of(object), MAP_INSTANCE_TYPE);
}

static inline bool is_string(v8_object object)
{
    return !is_smi(object) && type_of(object) < FIRST_NONSTRING_TYPE;
}

static inline v8_handle item_of(v8_object array, size_t index)
{
    return field_of(array, FIRST_ITEM + index * WORD);
}

// Older V8 keeps the length as a Smi, and newer V8 as a plain number.
static inline uint32_t length_of(v8_object array)
{
    v8_object word = *field_of(array, FIXED_ARRAY_LENGTH);
    return (uint32_t)word | (uint32_t)smi_value(word);
}

static inline v8_handle items_of_array(v8_object js_array)
{
    return item_of(*field_of(js_array, OBJECT_ELEMENTS), 0);
}
