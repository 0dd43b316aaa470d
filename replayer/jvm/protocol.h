// What reprise and a replay of a JVM say to each other, beyond replayer/protocol.h.
//
// Between two events only one thread runs. So a moment is an event, and the how-manieth time since
// then that something was seen to happen. A *key* says what: coming to a bytecode, a throw, and so
// on.
#pragma once

#include "replayer/protocol.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Classes, methods and fields are known by hashes, which mean the same in every copy.
static inline uint64_t id_of_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed) | 1;
}

static inline uint64_t id_of_method(const char *name, const char *signature)
{
    return id_of_text(name, id_of_text(signature, 0));
}

enum key_kind {
    KEY_NONE,     // the event itself
    KEY_BYTECODE, // it is about to run
    KEY_LINES,    // to watch the bytecodes that begin a method's lines
    KEY_ENTRY,    // from here on, a key without a class watches all of its kind
    KEY_THROW,
    KEY_CLASS,  // has been prepared
    KEY_CHANGE, // of a field, whose id stands for both class and method
};

// It has 3 bits of kind, 24 of the class, 21 of the member and 16 of the bytecode's index.
static inline uint64_t make_key(enum key_kind kind, uint64_t class, uint64_t member, int64_t index)
{
    return (uint64_t)kind << 61 | class >> 40 << 37 | (member & 0x1fffff) << 16 | (index & 0xffff);
}

static inline enum key_kind kind_of_key(uint64_t key)
{
    return (enum key_kind)(key >> 61);
}

struct jvm_point {
    uint64_t event, key, ordinal; // from 1
};

enum { MOST_ANCESTORS = 8 };

// The class's name follows.
struct sighting {
    struct jvm_point point;
    int32_t thread, depth, line;
    uint32_t begins_line, uncaught;
    uint64_t ancestors[MOST_ANCESTORS]; // of what is thrown, from its own class up
};

enum jvm_order {
    JVM_ORDER_RUN = 100, // parks at the first event from `a` on, or with `b`, after so many ms
    JVM_ORDER_SCAN,      // with keys; the same, and reports each SIGHTING
    JVM_ORDER_REACH,     // from an event, parks at the `b`th sighting of key `a`
    JVM_ORDER_TRACE,     // with patterns, each with a NUL; runs to the end
    JVM_ORDER_PRINT,     // likewise with a file, a condition and an expression, for line `a`
    JVM_ORDER_JUDGE,     // runs to the end, and reports each FAILURE

    // These spoil the process, and DONE follows their answers.
    JVM_ORDER_JDWP,     // with a command's data; `a` is its set and number, and `b` numbers objects
    JVM_ORDER_DESCRIBE, // the data of a JDWP event of kind `a`, here
    JVM_ORDER_STEPS,    // a SIGHTING of where thread `a` is, and the KEYS where it may go on
    JVM_ORDER_STACK,
    JVM_ORDER_HEAP,
};

// Texts each end with a NUL.
enum jvm_report {
    JVM_REPORT_SIGHTING = 100,
    JVM_REPORT_KEYS,
    JVM_REPORT_REPLY,   // with JDWP's data; `a` is its error
    JVM_REPORT_FAILURE, // a point, the test and the message; `a` is the thread and `b` the kind
    JVM_REPORT_THREAD,  // its name, its state, the lock that it waits for and its holder; `a` is it
    JVM_REPORT_LOCK,    // that it holds
    JVM_REPORT_FRAME,   // the function and its file; `a` is the line
    JVM_REPORT_VARIABLE, // its name and its value
    JVM_REPORT_CLASS,    // its name; `a` is the count and `b` the bytes
    JVM_REPORT_BOUND,    // a print statement has found its line
    JVM_REPORT_PRINTED,  // a point, the file, and `a` values; or if none, what was not found
    JVM_REPORT_CALL,     // a `struct jvm_call`, the function, its file and the arguments
    JVM_REPORT_RETURN,   // the value; `a` is the thread, and `b` the time
    JVM_REPORT_UNWIND,   // the same for what it threw
};

struct jvm_call {
    struct jvm_point point;
    uint64_t nanoseconds;
    int32_t thread, line;
};

// In JDWP. A thread's id is its stream's number.
#define TIME_CLASS "Lreprise/Time;"
#define TIME_METHODS "back", "backInto", "backOut", "reverse"
