// How V8 lays out objects in its heap, in every release that reprise supports.
//
// Node builds V8 without pointer compression, so a field is a whole word. Offsets are in bytes from
// an object's untagged address. Paths are in V8's src/objects, unless they start with include/.
#pragma once

#include <stdint.h>

typedef uintptr_t v8_object;  // a tagged word, which any allocation may make stale
typedef v8_object *v8_handle; // a slot that the collector keeps current; NULL if a call threw

// include/v8-internal.h. A word without the tag is a small integer, which V8 calls a Smi.
enum { HEAP_OBJECT_TAG = 1, SMI_SHIFT = 32, WORD = sizeof(v8_object) };

// InstanceType, in instance-type.h. releases.h has the types that differ among releases.
enum { FIRST_NONSTRING_TYPE = 128, SYMBOL_TYPE = 128, HEAP_NUMBER_TYPE = 130 };

// The types of a generator and an async generator are this far from `async_function_type`.
enum { GENERATOR_TYPE_DISTANCE = 1 };

// Map, in map.tq. It is the hidden class of an object, and not JavaScript's Map.
enum {
    MAP_SIZE = 8,        // instance_size_in_words
    MAP_FIRST_FIELD = 9, // where the in-object properties start, in words
    MAP_INSTANCE_TYPE = 12,
    MAP_BITS = 14,
    MAP_BITS_2 = 15,
    MAP_BITS_3 = 16,
    MAP_PROTOTYPE = 24,
    MAP_DESCRIPTORS = 40,
};

// MapBitFields1, 2 and 3, in map.tq.
enum { HAS_INTERCEPTORS = 0xc };
enum { ELEMENTS_KIND_SHIFT = 2 };
enum { OWN_DESCRIPTORS_SHIFT = 10, OWN_DESCRIPTORS_MASK = 0x3ff, IS_DICTIONARY = 1 << 21 };

// ElementsKind, in elements-kind.h.
enum { PACKED_DOUBLES = 4, HOLEY_DOUBLES = 5, DICTIONARY_ELEMENTS = 13 };

// kHoleNanInt64, in V8's src/common/globals.h. It marks a hole in an array of doubles.
#define DOUBLE_HOLE UINT64_C(0xfff7fffffff7ffff)

// JSObject, in js-objects.tq. The first field of an array is its length (js-array.tq), and that of
// a Map or a Set is its table (js-collection.tq).
enum { OBJECT_PROPERTIES = 8, OBJECT_ELEMENTS = 16, OBJECT_FIRST_FIELD = 24 };

// FixedArray, in fixed-array.h. A dictionary and a context start in the same way.
enum { FIXED_ARRAY_LENGTH = 8, FIRST_ITEM = 16 };

// The value of a HeapNumber (heap-number.h), a Cell (cell.tq) or a ContextCell (contexts.h).
enum { BOX_CONTENT = 8 };

// ContextCell and its State, in contexts.h. Only releases with a `context_cell_type` have it.
enum { CONTEXT_CELL_STATE = 24, CONTEXT_CELL_NUMBER = 32, HOLDS_INTEGER = 2, HOLDS_DOUBLE = 3 };

// ContextLookupFlags, in contexts.h.
enum { FOLLOW_CHAINS = 3 };

// Name and Symbol, in name.h, and String, in string.h.
enum { NAME_HASH = 8, NAME_HASH_SHIFT = 2, STRING_LENGTH = 12, SYMBOL_DESCRIPTION = 16 };

// The bits of PropertyDetails, in property-details.h.
enum { IS_ACCESSOR = 1, FIELD_INDEX_SHIFT = 19, FIELD_INDEX_MASK = 0x3ff };

// PropertyCell, in property-cell.tq. The global object keeps each property in one.
enum { PROPERTY_CELL_NAME = 8, PROPERTY_CELL_DETAILS = 16, PROPERTY_CELL_VALUE = 24 };

// The indexes of the first items of a HashTable (hash-table.h) and an OrderedHashTable
// (ordered-hash-table.h). The capacity of the second is its number of buckets.
enum { TABLE_COUNT, TABLE_DELETED, TABLE_CAPACITY, ORDERED_BUCKETS };

// An entry of an OrderedHashMap is a key, a value and a link. An OrderedHashSet has no values.
enum { ORDERED_MAP_ENTRY_WORDS = 3, ORDERED_SET_ENTRY_WORDS = 2 };

// The word before the link is a Map's value, or a Set's key. This counts from the entry's end.
enum { ORDERED_VALUE_FROM_END = 2 };

// JSTypedArray, in js-array-buffer.tq. Its data is at the sum of these two words, which start at
// `typed_array_data`.
enum { TYPED_ARRAY_EXTERNAL, TYPED_ARRAY_BASE };

// The index of the first entry of a NumberDictionary, a GlobalDictionary and a NameDictionary, in
// dictionary.h.
enum { FIRST_NUMBERED = 4, FIRST_GLOBAL = 5, FIRST_NAMED = 6 };

// An entry of a dictionary, or of a DescriptorArray (descriptor-array.h), starts with its key.
enum { ENTRY_WORDS = 3, DICTIONARY_VALUE = 1, DICTIONARY_DETAILS = 2, DESCRIPTOR_DETAILS = 1 };

// JSGeneratorObject, in js-generator.tq. Only the generator of an async function has a promise.
enum {
    GENERATOR_FUNCTION = 24,
    GENERATOR_CONTINUATION = 64,
    GENERATOR_REGISTERS = 72,
    GENERATOR_PROMISE = 80,
};

// kGeneratorExecuting, in js-generator.h. It is the continuation of a generator that is running.
enum { GENERATOR_EXECUTING = -2 };

// JSPromise, in js-promise.tq. The flags are a Smi, and V8 leaves its top bit unused.
enum { PROMISE_REACTIONS = 24, PROMISE_FLAGS = 32 };
#define PROMISE_UNUSED_FLAG (UINT64_C(1) << 63)

// PromiseCapability, in promise.tq. JSAsyncGeneratorObject and AsyncGeneratorRequest are in
// js-generator.tq.
enum { CAPABILITY_PROMISE = 8, ASYNC_GENERATOR_QUEUE = 80, REQUEST_PROMISE = 32 };

// The indexes of two items of a Context, in contexts.h. The types of contexts are in alphabetical
// order, from AWAIT_CONTEXT_TYPE to WITH_CONTEXT_TYPE.
enum { CONTEXT_PREVIOUS = 1, CONTEXT_FIRST_SLOT = 2 };
enum { CONTEXT_TYPES_BEFORE_NATIVE = 7, CONTEXT_TYPES_AFTER_NATIVE = 2 };

// JSWeakRef, JSFinalizationRegistry and WeakCell, in js-weak-refs.tq. A cell is one registration.
enum { WEAK_REF_TARGET = 24 };
enum { REGISTRY_CONTEXT = 24, REGISTRY_CALLBACK = 32, REGISTRY_ACTIVE = 40, REGISTRY_CLEARED = 48 };
enum { CELL_REGISTRY = 8, CELL_PREVIOUS = 40, CELL_NEXT = 48 };

// SharedFunctionInfo, in shared-function-info.tq. The lowest bits of its flags are a FunctionKind.
enum { FLAGS_AFTER_PARAMETER_COUNT = 6, FUNCTION_KIND_MASK = 0x1f };

// Ranges of FunctionKind, in function-kind.h.
enum {
    FIRST_MODULE_KIND = 1,
    LAST_MODULE_KIND = 2,
    FIRST_DEFAULT_CONSTRUCTOR_KIND = 4,
    LAST_DEFAULT_CONSTRUCTOR_KIND = 5,
    FIRST_ARROW_KIND = 11,
    LAST_ARROW_KIND = 12,
    FIRST_GENERATOR_KIND = 16,
    LAST_GENERATOR_KIND = 21,
};

// DebugInfo::shared and BreakPoint::id, in debug-objects.tq.
enum { DEBUG_INFO_SHARED = 8, BREAKPOINT_ID = 8 };
