// What reprise and a replay of a JVM say to each other, beyond replayer/process/protocol.h.
//
// Between two events only one thread runs. So a moment is an event, and the how-manieth time since
// then that something was seen to happen. A *key* says what: coming to a bytecode, a throw, and so
// on.
#pragma once

#include "replayer/process/protocol.h"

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
    KEY_READ,   // likewise
    KEY_EXIT,
};

// It has 4 bits of kind, 24 of the class, 20 of the member and 16 of the bytecode's index.
static inline uint64_t make_key(enum key_kind kind, uint64_t class, uint64_t member, int64_t index)
{
    return (uint64_t)kind << 60 | class >> 40 << 36 | (member & 0xfffff) << 16 | (index & 0xffff);
}

static inline enum key_kind kind_of_key(uint64_t key)
{
    return (enum key_kind)(key >> 60);
}

static inline int64_t index_of_key(uint64_t key)
{
    return (int64_t)(key & 0xffff);
}

// Another key about the same member.
static inline uint64_t key_beside(uint64_t key, enum key_kind kind, int64_t index)
{
    return make_key(kind, 0, 0, index) | key << 4 >> 20 << 16;
}

static inline bool is_key_in_class(uint64_t key, uint64_t class)
{
    return key << 4 >> 40 == class >> 40;
}

// At an event itself, the ordinal is the thread that the point is about, or 0.
struct jvm_point {
    uint64_t event, key, ordinal; // from 1
};

static inline bool is_same_point(struct jvm_point a, struct jvm_point b)
{
    return a.event == b.event && a.key == b.key && a.ordinal == b.ordinal;
}

// Whether one path ends with the other.
static inline bool is_same_source(const char *a, const char *b)
{
    if (strlen(a) < strlen(b))
        return is_same_source(b, a);
    const char *tail = a + strlen(a) - strlen(b);
    return *b && !strcmp(tail, b) && (tail == a || tail[-1] == '/');
}

enum { MOST_ANCESTORS = 8 };

// The names of the class and of its source file follow.
struct sighting {
    struct jvm_point point;
    uint64_t class;
    int64_t tid; // Java's own id, which a virtual thread keeps on any carrier
    int32_t thread, depth, line;
    uint8_t begins_line, uncaught;      // an exit is uncaught if it is by a throw
    uint8_t stays_in_jdk;               // which both throws and catches it
    uint8_t meets_probe;                // one that prints nothing, and whose condition holds
    uint64_t ancestors[MOST_ANCESTORS]; // of what is thrown, from its own class up
};

// An object, or else a frame. An expression may follow.
struct jvm_query {
    uint64_t object;
    int32_t thread, frame;
    int32_t first, count; // of an array's elements
    enum { ONLY_PARSE, WITHOUT_CALLS, WITH_CALLS } licence;
};

enum jvm_request_type {
    JVM_REQUEST_RUN =
        100, // parks at the first event from `run.until` on, or after `run.milliseconds`
    JVM_REQUEST_NARRATE, // the same, and reports each WRITE and each SOURCE
    JVM_REQUEST_SCAN,    // the same with a point to park at and keys, and reports each SIGHTING
    JVM_REQUEST_REACH,   // from an event, parks at `hit`
    JVM_REQUEST_TRACE,   // with patterns, each with a NUL; runs to the end, and reports ANCHORs too
    JVM_REQUEST_MARK,    // from the start; runs to the end, and reports each MARK
    JVM_REQUEST_EXPLAIN, // from the start; runs to `run.until`, and reports each ERROR of a mark
    JVM_REQUEST_MAKINGS, // the same, without watching throws
    JVM_REQUEST_THROWS,  // runs to the end, and reports the ORIGIN of each throwable
    JVM_REQUEST_SAMPLE,  // runs to `run.until`, and reports SAMPLEs and ANCHORs

    // DONE follows the answers to the rest.
    JVM_REQUEST_PROBE,       // for the next scan: a file, a condition and expressions, for `line`
    JVM_REQUEST_FOCUS,       // takes `thread` for the one that ran last
    JVM_REQUEST_LIMIT_DEPTH, // from now on, a sighting that is deeper than `deepest` has that
                             // depth
    JVM_REQUEST_COLLECT,     // from now on, it remembers in which object each change of `key` is
    JVM_REQUEST_SIFT, // with a query; reports those that are in its object, and later ones too

    // These spoil the process. `inspect.generation` numbers the objects in their answers.
    JVM_REQUEST_JDWP,     // with a command's data; `inspect.command` is its set and number
    JVM_REQUEST_DESCRIBE, // the data of a JDWP event of kind `inspect.command`, here
    JVM_REQUEST_STEPS,    // with a query; a SIGHTING of where that is, and KEYS where it may go on
    JVM_REQUEST_AIM,      // with a query; the KEYS at which what it names may change, or a FAULT
    JVM_REQUEST_EVALUATE, // with a query; a VALUE or a FAULT
    JVM_REQUEST_VALUES,   // with a query; its variables, fields or elements
    JVM_REQUEST_STACK,    // `inspect.detail` is an `enum stack_detail`
    JVM_REQUEST_HEAP,
    JVM_REQUEST_NAME, // with the methods of samples; a FRAME for each
};

// Texts each end with a NUL.
enum jvm_response_type {
    JVM_RESPONSE_SIGHTING = 100,
    JVM_RESPONSE_KEYS,   // `has_owner` is set if they are of a field that each object has
    JVM_RESPONSE_REPLY,  // with JDWP's data; `error_code` is JDWP's too
    JVM_RESPONSE_ERROR,  // a `struct jvm_error` and its test's file; its ORIGINs follow
    JVM_RESPONSE_ORIGIN, // a `struct jvm_origin` and the message; `kind` is an `enum origin_kind`;
                         // CALLERs follow
    JVM_RESPONSE_CALLER, // a `struct jvm_caller` and its file; the innermost comes first
    JVM_RESPONSE_THREAD, // a `struct jvm_thread_status`, its name, its state and what it waits for;
                         // `thread` is its number

    JVM_RESPONSE_HOLDER,   // of that: its name; `holder`
    JVM_RESPONSE_LOCK,     // that it holds
    JVM_RESPONSE_FRAME,    // the function and its file; `line`
    JVM_RESPONSE_VARIABLE, // its name and its value
    JVM_RESPONSE_CLASS,    // its name; `instances`
    JVM_RESPONSE_SOURCE,   // `line_count` lines that have code, and the file
    JVM_RESPONSE_BOUND,    // a probe has found its line; `key` is that of that method's lines
    JVM_RESPONSE_PRINTED,  // a point, the file, and `printed.values` values, or else why not
    JVM_RESPONSE_CHANGE,   // a point
    JVM_RESPONSE_VALUE,    // its name, its type and its text; `value`
    JVM_RESPONSE_FAULT,    // with the reason
    JVM_RESPONSE_SAMPLE,   // methods, the innermost first; `nanoseconds` is the time
    JVM_RESPONSE_CALL, // a `struct jvm_call`, the function, its file, the thread and the arguments
    JVM_RESPONSE_RETURN, // the value; `returned` has the thread's tid
    JVM_RESPONSE_UNWIND, // the same for what it threw
    JVM_RESPONSE_WRITE,  // `console`, with the bytes that the program wrote
};

enum stack_detail {
    STACK_QUICKLY, // without what takes a search of the heap
    STACK_WITH_LOCKS,
    STACK_WITH_VARIABLES, // as well
};

enum jvm_wait {
    WAIT_NONE,
    WAIT_MONITOR,      // to enter it
    WAIT_LOCK,         // of java.util.concurrent
    WAIT_NOTIFICATION, // in Object.wait
    WAIT_THREAD,       // to end
    WAIT_BLOCKER,      // it is parked for what has no owner, such as a future
    WAIT_CALL,         // of the system, to return
    WAIT_CLASS,        // to be initialised
    WAIT_KINDS,
};

struct jvm_thread_status {
    uint32_t wait, next_event; // the second is the kind that it has come to, or 0
    uint8_t is_daemon, is_unmounted, has_time_limit, unused;
};

// The JVM's own part of a status says how the run has ended, if it has. Where a JVM was ended
// between two events, the end counts as one more event.
enum jvm_end {
    END_NOT_YET,
    END_AT_LAST_EVENT,
    END_AT_NEXT_EVENT,   // which it never made
    END_IN_LONG_STRETCH, // some way into it
    END_AS_NOTED,        // at the fault or the full heap
};

static inline enum jvm_end jvm_end_of(struct replica_status status)
{
    return (enum jvm_end)status.own[0];
}

// A thread that has computed for so long since the last event is followed, but no longer than this.
enum { SHORTEST_LONG_STRETCH_MS = 100, LONGEST_RUN_ON_MS = 1000 };

struct jvm_call {
    struct jvm_point point;
    uint64_t nanoseconds;
    int64_t tid, line;
};

// All but the first are 0 for an error outside any test.
struct jvm_error {
    uint64_t event, attempt, start_event;
    uint64_t test_lines; // the key, if the test's method is known
    int64_t thread;
};

enum origin_kind {
    ORIGIN_THROW,
    ORIGIN_CAUSE,     // the throw of what the last error wraps
    ORIGIN_MAKING,    // of the one before
    ORIGIN_INTERRUPT, // by a runner; its callers are those of the thread that got it
};

struct jvm_origin {
    struct jvm_point point; // its event is 0 if nothing was seen of the error
    uint64_t serial, cause; // the second is another's serial, or 0
    uint64_t is_making;     // the point is in its constructor, and not at a throw
};

// A frame. Its key is that of the call that it is in, or else that of its method's lines.
struct jvm_caller {
    uint64_t key;
    int64_t tid;
    int32_t depth, line;
};

// In JDWP. A thread's id is its stream's number.
#define TIME_CLASS "Lreprise/Time;"
#define TIME_METHODS "back", "backInto", "backOut", "reverse"
