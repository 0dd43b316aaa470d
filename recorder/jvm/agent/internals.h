// Uses HotSpot's own functions and structures, for what JVMTI cannot do or does too slowly.
#pragma once

#include "recorder/jvm/agent/jvm.h"

struct hotspot_thread; // a JavaThread
struct hotspot_method; // a Method
struct hotspot_symbol; // a Symbol

// Takes their addresses from the launcher, or in a replay from the tape. This is part of the first
// event.
void internals_transfer(const struct jvm_map *map);

// Call the first before the JVM starts, and the second once it has.
void internals_prepare(void);
void internals_initialize(JNIEnv *jni);

// Says whether this JVM has all the internals. The functions below need them, unless they say
// otherwise.
bool internals_are_known(void);
bool internals_have(enum jvm_internal function); // and that one too

// Gives the offset of a field of HotSpot's, or the address of a static one. This works in any JVM.
bool internals_find_field(const char *type, const char *field, size_t *offset);
size_t internals_size_of_type(const char *name); // or 0

// Says whether that code is in a function that waits for another thread's class. It works in any
// JVM.
bool internals_await_class_at(const void *code);

void *internals_address(enum jvm_internal function);

// Runs `hook` in place of a function, and gives what to call for the original. Call it before the
// JVM starts.
void *internals_hook(enum jvm_internal function, void *hook);

// A hook runs in Java's or in HotSpot's own state. This calls `function` as if it were a native
// method, so that it may use JNI and JVMTI. The collector may run meanwhile.
void internals_call_native(struct hotspot_thread *thread, void (*function)(JNIEnv *, void *),
                           void *context);

struct hotspot_thread *internals_thread_of(JNIEnv *jni);

bool internals_symbol_is(const struct hotspot_symbol *symbol, const char *text);

// A number that is the same in every run, and seldom that of another method.
uint64_t internals_method_hash(const struct hotspot_method *method);

// The method whose compiled code is at that address, or NULL.
const struct hotspot_method *internals_method_at(uintptr_t instruction);

struct stack_summary {
    int64_t depth;              // in frames, whether they are inlined, hidden or neither
    uint64_t top, callers, all; // hashes of the innermost method, of the others, and of both
};

static inline uint64_t hash_with(uint64_t hash, uint64_t number)
{
    return (hash ^ hash >> 32 ^ number) * 0x9e3779b97f4a7c15 + 1;
}

// JVMTI takes over 4 KB for each frame that it passes, and this takes no memory.
struct stack_summary internals_summarize_stack(struct hotspot_thread *thread);
uint64_t internals_hash_of_top_method(struct hotspot_thread *thread);

// Counts up to `most` frames. This works in any JVM and for any thread, but is quick only for the
// calling one.
int internals_count_frames(jthread thread, int most);
