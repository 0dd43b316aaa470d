// Keeps the bytes that a class had before ticks were added, until it has been verified.
//
// No class exists yet when its bytes are changed. So an original is found by a *key*, which hashes
// what HotSpot later shows of the changed class: its name, and the code of its methods.
#pragma once

#include "recorder/jvm/agent/class_view.h"

struct original {
    struct original *older; // with the same key
    uint64_t key;
    size_t size;
    uint8_t bytes[];
};

// A key is the first of these, plus the second for each method that has code.
uint64_t originals_key_of_name(struct byte_span name);
uint64_t originals_key_of_method(unsigned name, unsigned type, struct byte_span instructions);

// Call this for each class that is changed on its way into HotSpot. The changed class must keep the
// methods, and the indexes of the constants.
void originals_keep(struct byte_span original, struct byte_span changed);

// Gives a copy, which the caller frees, or NULL.
struct original *originals_find(uint64_t key);
void originals_drop(uint64_t key);

// Nothing is kept until this is set.
extern bool originals_are_wanted;
