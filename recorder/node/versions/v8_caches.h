// V8's inline caches for stores, in Node 20 and 22. Paths are in V8's source tree.
#pragma once

#include "recorder/node/versions/v8_objects.h"

#include <stdbool.h>

// The start of IC, in src/ic/ic.h. One is made for each miss of an inline cache.
struct inline_cache {
    uint8_t before_kind[28];
    uint8_t kind;
    uint8_t before_vector[59];
    v8_handle vector; // the function's FeedbackVector, with which nexus_ starts
};

// FeedbackSlotKind, in src/objects/feedback-vector.h.
enum { SLOT_DEFINE_NAMED = 12, SLOT_DEFINE_KEYED = 13 };

// InlineCacheState, in src/common/globals.h.
enum { CACHE_MEGAMORPHIC = 6 };

// invocation_count, an int32_t in src/objects/feedback-vector.tq.
enum { VECTOR_CALLS = 12 };

// A function gets its FeedbackVector once it has run eight times the length of its bytecode
// (src/execution/tiering-manager.cc). Without jumps, that is as its ninth call returns.
enum { CALLS_WITHOUT_VECTOR = 9 };

// The start of LookupIterator, in src/objects/lookup.h.
struct property_lookup {
    int32_t configuration, state;
    bool has_property;
    int32_t interceptor_state;
    uint32_t details;
    struct isolate *isolate;
    v8_handle name; // may be NULL for an index
};

// The bits of PropertyDetails for read-only, not enumerable and not configurable, in
// src/objects/property-details.h.
enum { PROPERTY_ATTRIBUTES = 0x1c };
