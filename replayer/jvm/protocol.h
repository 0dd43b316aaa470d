// What reprise and a replay of a JVM say to each other, beyond replayer/process/protocol.h.
//
// Between two events only one thread runs. So a point is an event, a key and an ordinal. The *key*
// says what happened, such as coming to a bytecode or throwing. The *ordinal* counts how often that
// has happened since the event. A copy that watches a key reports a *hit* each time.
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
    KEY_STORE, // a bytecode that changes a slot, itself or by a call; all code is interpreted
};

// A key has 4 bits of kind, 24 of the class, 20 of the member and 16 of the bytecode's index.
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

// Makes another key about the same member.
static inline uint64_t key_beside(uint64_t key, enum key_kind kind, int64_t index)
{
    return make_key(kind, 0, 0, index) | key << 4 >> 20 << 16;
}

static inline uint64_t store_key_of(uint64_t bytecode_key)
{
    return key_beside(bytecode_key, KEY_STORE, index_of_key(bytecode_key));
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

// Says whether one path ends with the other.
static inline bool is_same_source(const char *a, const char *b)
{
    if (strlen(a) < strlen(b))
        return is_same_source(b, a);
    const char *tail = a + strlen(a) - strlen(b);
    return *b && !strcmp(tail, b) && (tail == a || tail[-1] == '/');
}

// These stand in place of an index. The first widens KEY_LINES to all the method's bytecodes. The
// others are for an entry or an exit without a class: in the JDK's own methods, or in the classes
// that have any of the supertypes of JVM_REQUEST_CLASSIFY.
enum { EACH_BYTECODE = 1, IN_THE_JDK = 1, IN_SUBTYPES = 2 };

// It has a bit for each class of JVM_REQUEST_CLASSIFY that a class is, extends or implements.
enum { MOST_CLASSIFIERS = 256 };

struct supertypes {
    uint8_t bits[MOST_CLASSIFIERS / 8];
};

// How many values one probe may print.
enum { MOST_PRINTED = 32 };

// A hit. The names of the class and of its source file follow it.
struct jvm_hit {
    struct jvm_point point;
    uint64_t class;
    int64_t tid; // Java's own id, which a virtual thread keeps on any carrier
    int32_t thread, depth, line;
    uint8_t begins_line, uncaught; // an exit is uncaught if it is by a throw
    uint8_t stays_in_jdk;          // the JDK both throws and catches it
    uint8_t meets_probe;           // a probe that prints nothing is here, and its condition holds
    uint8_t has_moved;             // for a step's origin: an agent has moved the method's lines
    struct supertypes of_class, of_thrown;
};

// A query names an object, or else a frame. An expression may follow it.
struct jvm_query {
    uint64_t object;
    int32_t thread, frame;
    int32_t first, count; // of an array's or a collection's elements
    enum { ONLY_PARSE, WITHOUT_CALLS, WITH_CALLS } licence;
    uint32_t wants_previews; // an evaluation gives JVM_RESPONSE_SHOWN
};

// A field or an element of some object.
struct jvm_slot {
    uint64_t class, object_size; // of the object
    uint64_t field;              // its id, if it is one
    uint64_t offset;
    uint32_t size;
    int32_t index; // of an element
    uint8_t is_static;
    uint8_t may_move; // a collection may put the value in another slot
};

// The numbers of the objects that are made after a numbering has begun start here.
#define FIRST_NEW_NUMBER (1LL << 40)

enum watch_mode {
    WATCH_EVENTS,  // at full speed, finds after which event the slot changes
    WATCH_WRITERS, // within one event, finds the keys of the bytecodes that may have changed it
    WATCH_POINTS,  // within one event and with those keys, finds the hit that did
};

// The slot's page is read-only, until it has been written `patience` times. From then on the value
// is only compared: at each event, or in the slower modes at each entry, exit and hit.
struct jvm_watch {
    enum watch_mode mode;
    uint8_t wants_first;    // change, and not the last
    uint8_t counts_making;  // of the object, as a change
    struct jvm_point after; // changes count only after this hit, unless it is zeroed
    uint32_t patience;
    uint64_t first_call; // the page is left alone for this many entries and exits
};

struct jvm_changes {
    struct jvm_point change; // its event is 0 if there was none
    uint64_t calls;          // the entries and exits before that
    uint64_t is_doubtful;    // a nearer one may have been missed, if it was soon undone
};

// The responses that these name are JVM_RESPONSE_ ones, but for MARK and the clock samples.
enum jvm_request_type {
    // These three park at the first event from `run.until` on, or after `run.milliseconds`.
    JVM_REQUEST_RUN = 100,
    JVM_REQUEST_RUN_SEGMENT, // also reports each WRITE and each SOURCE
    JVM_REQUEST_SCAN,        // with a point to park at, and keys; also reports each of their hits

    JVM_REQUEST_REACH,   // from an event, parks at `hit`
    JVM_REQUEST_TOUR,    // with points of this event; parks at the next of them, after a REPLY
                         // that has it. Without points, it goes on to the next again.
    JVM_REQUEST_TRACE,   // with a `struct jvm_tracing`; runs to `run.until`, and from here on
                         // reports calls
    JVM_REQUEST_MARK,    // from the start; runs to the end, and reports each MARK
    JVM_REQUEST_EXPLAIN, // from the start; runs to `run.until`, and reports each ERROR of a mark
    JVM_REQUEST_MAKINGS, // the same, without watching throws
    JVM_REQUEST_THROWS,  // runs to the end, and reports the ORIGIN of each throwable
    JVM_REQUEST_SENDS,   // with a `struct sought` and the user's files; runs to `run.until`, and
                         // reports each SEND
    JVM_REQUEST_LIST_THROWS, // with the user's files; runs to the end, and reports each THROWN
    JVM_REQUEST_SAMPLE,      // runs to `run.until`, and reports SAMPLEs and clock samples
    JVM_REQUEST_PATH, // with a `struct jvm_following` and the user's files; runs to `run.until`
                      // at most, and reports its PATH
    JVM_REQUEST_FLOW, // from the start, with a `struct jvm_flow` and the user's files; logs a
                      // flow, and parks at its end

    // With a `struct jvm_counting`, from the start; runs to `run.until`, and reports each SITE and
    // their HITS. Without data it goes on, and counts again the sites that have had enough.
    JVM_REQUEST_COUNT,

    // The rest do not run the program, and RESPONSE_DONE follows their answers.
    JVM_REQUEST_PROBE,         // with a file, a condition and expressions; the next scan probes
                               // `probe.line`
    JVM_REQUEST_LIST_CHANGES,  // with a `struct jvm_change_listing`; later runs report each CHANGED
    JVM_REQUEST_FLUSH_CHANGES, // gives the last of those
    JVM_REQUEST_FOCUS,         // treats `thread` as the one that ran last
    JVM_REQUEST_TIME,          // later runs report clock samples
    JVM_REQUEST_LIMIT_DEPTH,   // later hits count no more frames than `deepest`
    JVM_REQUEST_CLASSIFY,      // with the ids of classes, for the `struct supertypes` of later hits
    JVM_REQUEST_CARRY,         // with data; `inspect.command` is an `enum carry_command`
    JVM_REQUEST_NUMBER,        // with a slot; numbers the objects that could be its own
    JVM_REQUEST_NUMBER_NEW,    // also those that are made before `run.until`
    JVM_REQUEST_FOLLOW,        // the object whose number is `index`
    JVM_REQUEST_WATCH,         // with a `struct jvm_watch` and keys; watches that object's slot
    JVM_REQUEST_CHANGES,       // gives the CHANGES so far
    JVM_REQUEST_END_WATCH,     // gives the KEYS of the writers, and the CHANGES

    // After one of these the process cannot run. `inspect.generation` numbers the objects in their
    // answers.
    JVM_REQUEST_JDWP,     // with a command's data; `inspect.command` is its set and number
    JVM_REQUEST_DESCRIBE, // gives the data of a JDWP event of kind `inspect.command`, here
    JVM_REQUEST_STEPS,    // with a query; gives a hit for its frame, and KEYS where that may go on
    JVM_REQUEST_FIND_TARGET, // with a query; gives a SLOT, the KEYS at which a variable may change,
                             // or a FAULT
    JVM_REQUEST_EVALUATE,    // with a query; gives a VALUE or a FAULT
    JVM_REQUEST_VALUES,      // with a query; gives its variables, fields or elements
    JVM_REQUEST_STACK,       // `inspect.detail` is an `enum stack_detail`
    JVM_REQUEST_HEAP,
    JVM_REQUEST_STATICS, // with the user's files; gives a VARIABLE for each of their static fields
    JVM_REQUEST_SEND_FLOW, // with a query; gives the flow that was logged, or a FAULT
    JVM_REQUEST_NAME,      // with the methods of samples; gives a FRAME for each
};

// Each comment lists the data, and then the fields of the message. Each text ends with a NUL.
enum jvm_response_type {
    JVM_RESPONSE_HIT = 100,
    JVM_RESPONSE_KEYS,  // keys
    JVM_RESPONSE_REPLY, // JDWP's data; `error_code`, which is JDWP's too

    // An error is followed by its origins, and each origin by its callers, the innermost first.
    JVM_RESPONSE_ERROR,  // a `struct jvm_error` and its test's file
    JVM_RESPONSE_ORIGIN, // a `struct jvm_origin` and the message; `kind`, an `enum origin_kind`
    JVM_RESPONSE_CALLER, // a `struct jvm_caller` and its file

    // A thread is followed by the holders of what it waits for, its own locks, and its frames.
    JVM_RESPONSE_THREAD,   // a `struct jvm_thread_status`, name, state and what it awaits; `thread`
    JVM_RESPONSE_HOLDER,   // a thread's name; `holder`
    JVM_RESPONSE_LOCK,     // a description
    JVM_RESPONSE_FRAME,    // the function and its file; `line`
    JVM_RESPONSE_VARIABLE, // its name and its value
    JVM_RESPONSE_UNLISTED, // `instances.count`, of the virtual threads that are left out

    // A step names its waypoint and its thread by their order among these responses.
    JVM_RESPONSE_WAYPOINT, // a `struct jvm_waypoint`, the function, its file, and any field's name
    JVM_RESPONSE_PATH_THREAD, // its name; `thread`, which is its tid
    JVM_RESPONSE_PATH,        // some of `struct jvm_step`

    JVM_RESPONSE_SITE, // a `struct jvm_site` and its file
    JVM_RESPONSE_HITS, // a `struct site_hits`

    JVM_RESPONSE_CLASS,   // its name; `instances`
    JVM_RESPONSE_SOURCE,  // the lines that have code, and the file; `line_count`
    JVM_RESPONSE_BOUND,   // `key`, of the lines of the method in which a probe has found its line
    JVM_RESPONSE_SLOT,    // a `struct jvm_slot`; `index`, the number of its object or 0
    JVM_RESPONSE_CHANGES, // a `struct jvm_changes`
    JVM_RESPONSE_PRINTED, // a point, the file, and the values or an error; `printed`. If the
                          // probe wants JSON, the values then come again in that form.
    JVM_RESPONSE_SHOWN,   // a value's preview and its JSON
    JVM_RESPONSE_VALUE,   // its name, its type and its text; `value`
    JVM_RESPONSE_FAULT,   // the reason
    JVM_RESPONSE_SEND,    // a `struct jvm_send`
    JVM_RESPONSE_CHANGED, // see listings.h for these two
    JVM_RESPONSE_THROWN,
    JVM_RESPONSE_SAMPLE, // methods, the innermost first; `nanoseconds`
    JVM_RESPONSE_CALL,   // a `struct jvm_call`, the function, its file, the thread, the arguments
    JVM_RESPONSE_RETURN, // the value; `returned`, which has the thread's tid
    JVM_RESPONSE_UNWIND, // the same for what the call threw
    JVM_RESPONSE_WRITE,  // the bytes that the program wrote; `console`
};

enum stack_detail {
    STACK_QUICKLY, // without what takes a search of the heap
    STACK_WITH_LOCKS,
    STACK_WITH_VARIABLES, // and with locks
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
    int64_t tid;
    uint32_t wait, next_event; // the second is the kind that it has come to, or 0
    uint8_t is_daemon, is_unmounted, has_time_limit, unused[5];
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

// A thread that has computed for the first of these times since the last event is run on at the
// end, for no longer than the second.
enum { SHORTEST_LONG_STRETCH_MS = 100, LONGEST_RUN_ON_MS = 1000 };

struct jvm_call {
    struct jvm_point point;
    uint64_t nanoseconds;
    int64_t tid, line;
};

// A *path* is a list of steps through the user's code, and each step is at a *waypoint*.
enum { MOST_PATH_STEPS = 4000000 };

enum waypoint_kind {
    WAYPOINT_LINE, // its start, or one way of a branch in it
    WAYPOINT_READ, // of a field
    WAYPOINT_WRITE,

    // These have the innermost frame of a thread, as another thread makes the next step.
    WAYPOINT_PREEMPTED,
    WAYPOINT_WAITING,
    WAYPOINT_LEFT, // it has ended or is virtual, so the frame means nothing
};

struct jvm_following {
    struct jvm_point until;
    uint64_t has_fields; // without them, it parks as soon as a second thread makes a step
};

struct jvm_flow {
    struct jvm_point goal;
    uint64_t whole_from;    // the event from which on nothing is left out, if there is room
    uint64_t stops_at_goal; // and not at the end of the statement there
};

// An operation's `time` has its event, and then this many bits for its bytecode's ordinal.
enum { FLOW_ORDINAL_BITS = 28 };

// A `struct count_query` of that size follows, and then the user's files.
struct jvm_counting {
    uint64_t enough_hits; // of a site, or 0 for no limit
    uint64_t query_size;
};

// A place where a method comes to a line from other lines. Sites are numbered from 0.
struct jvm_site {
    uint64_t method; // its key; all the constructors of a class have the same
    int32_t line;
    int32_t first_line, last_line; // of the method
    enum { SITE_IN_METHOD, SITE_IN_INITIALIZER, SITE_IN_LAMBDA } kind;
};

// Three lists of texts follow, and these are their sizes in bytes. A method is traced if it matches
// any of the names, and its source matches a glob or is one of the user's files. With no names, or
// with no globs and no files, that part of the test is left out.
struct jvm_tracing {
    uint32_t names, globs, files;
};

struct jvm_waypoint {
    uint64_t key;
    uint64_t method, place, field; // hashes that are the same in another run; the last may be 0
    int32_t line;
    uint8_t kind, is_reference, unused[2];
};

struct jvm_step {
    uint64_t event;
    uint64_t detail; // the ordinal of a line's hit, or the address of a field's object
    uint32_t waypoint, thread;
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

// A send (replayer/queries/sends.h), at the start of one of the JDK's methods.
struct jvm_send {
    struct jvm_point point;
    struct jvm_caller caller; // the user's innermost frame
    int32_t rank, medium;
};
