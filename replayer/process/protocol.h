// What reprise and a replay process say to each other. The process is untrusted, so reports.c
// checks every report; the process trusts its orders.
#pragma once

#include "recorder/node/versions/symbols.h"
#include "recorder/thread_ending.h"
#include "replayer/node/position.h"

#include <linux/filter.h>

// The only descriptors that a replay process has. The modules are closed once they are loaded.
enum { CHANNEL_FD, IMAGE_FD, LOG_FD, SHARED_FD, FIRST_MODULE_FD };

// Two of them are files in memory that cannot grow. A process maps the second to share memory with
// its private copies. It may not map anonymous shared memory, which can be kept out of all counts.
enum { LOG_SIZE = 16 << 20, SHARED_SIZE = (4 << 20) + (64 << 10) };

enum { MAX_MODULES = 512, MAX_FILE_NAME = 256, MAX_FILTER = 512 };

// The exit code of a process that never got as far as the program.
enum { STUB_FAILED = 125 };

// The stub maps the first two modules itself, and serves the loader's opens from the rest.
enum { EXECUTABLE_MODULE, LOADER_MODULE };

enum { NOT_DEBUGGED = -1 }; // in place of a thread: the replay runs to its end

enum image_purpose {
    TO_REPLAY,
    TO_FIND_FAILURES,
    TO_AMEND, // writes may differ from the tape's; each event is reported when it is over
};

struct extent {
    uint64_t offset, size;
};

// Some of the first bytes of a read, which the same process had written. A read by another
// process is at END_OF_TIME.
struct own_echo {
    uint64_t read, write; // the events
    uint64_t offset, size;
};

// With which a process has decrypted TLS.
struct tls_key {
    uint8_t key[32], iv[12];
    uint8_t key_size, iv_size;
};

// What a RESPONSE_UNPACKED says besides its codec.
enum {
    UNPACKED_CODEC = 0xff,
    UNPACKED_BEGINS = 0x100,    // a new stream, with these bytes
    UNPACKED_ENDS = 0x200,      // after them
    UNPACKED_ALL_INPUT = 0x400, // the decoder has used all that it was offered
};

// A block, as a point names it.
struct event_offset {
    uint64_t event, blocks;
    uint64_t attempt; // at a test, that the running task works for; or 0
};

// The start of the image, a sealed file in memory that holds all that a replay reads.
struct image_header {
    struct sock_filter filter[MAX_FILTER];
    uint16_t filter_length;
    uint16_t module_count;
    char module_names[MAX_MODULES][MAX_FILE_NAME];

    struct node_map node;
    int rules;        // that the tape was made under
    int thread;       // the one that is debugged, which counts blocks and waits for orders
    bool follows_all; // each thread's events are noted, as that one's are
    bool has_java_overflow;
    enum image_purpose purpose;
    bool runs_on;                     // past its last event, to where it ended
    struct thread_ending ending;      // of the debugged thread
    struct thread_ending fatal;       // of the thread that ended the process
    struct event_offset stored_point; // the last of that thread's failures, which it must come to
    uint64_t events;                  // but for EVENT_STRETCH
    struct extent streams;            // an array of extents, by thread
    struct extent blobs;              // likewise, by id
    struct extent echoes; // for TO_AMEND: each `struct own_echo`, in the order of their reads
    uint64_t stop; // likewise: the replay ends after this event or a later one, unless it is 0
};

// The header of an order or a report, which `size` bytes follow.
struct message {
    uint32_t type, size;
    uint64_t a, b;
};

enum { MAX_MESSAGE_SIZE = 1 << 30 };

// A process is *parked* when it waits for orders with the engine in a state that can be inspected.
enum request_type {
    REQUEST_FORK,      // with a socket, on which the copy reports READY, and the copy's SHARED_FD
    REQUEST_RUN_LEG,   // parks after about `a` milliseconds, and reports its ACTIVITY first
    REQUEST_RUN_NEAR,  // parks in block `a` or a little later, at full speed; with `b`, as a leg
                       // runs
    REQUEST_RUN_EXACT, // parks at the start of block `a`; with `b`, it watches at each position
    REQUEST_SEEK,      // from the start of a block, parks at its position `a`

    // Reports STOPPED in the block that schedules task `b` of series `a`, and before that its
    // CALLERs if it can. It always can if it is sent from the start of that block, with a byte.
    REQUEST_RUN_TO_TASK,

    REQUEST_RUN_TO_SAYING, // reports SAID for the console's entry number `a`, and parks there

    // Reports each position up to depth `b`, and STOPPED at block `a`. With a list of functions,
    // only theirs are seen, and all else runs at full speed.
    REQUEST_WALK,
    REQUEST_WALK_USER, // the same for at least the user's functions, and at any depth

    // Reports a position wherever the debugger would pause, and STOPPED at block `a`. `b` is an
    // `enum scan`.
    REQUEST_SCAN,

    REQUEST_FOLLOW, // with a `struct pursuit`; reports its BIOGRAPHY, and STOPPED

    // From the start, these run to the end. They report each new FUNCTION, with a DONE that waits
    // for GO_ON, whose `a` says whether to follow it.
    REQUEST_TRACE_CALLS, // reports each CALL and its RESULT, and ANCHORs
    REQUEST_TRACE_PATH,  // reports the blocks as a PATH, with a DONE like that after each piece
    REQUEST_GO_ON,

    REQUEST_SAMPLE, // parks again; from now on it reports ANCHORs, and feeds the runtime's profiler
    REQUEST_PAUSE,  // at a position, pauses the debugger, which describes the pause if `a` is set

    // DONE follows the answers to these.
    REQUEST_INSPECT, // a message for the runtime's debugger
    REQUEST_FRAMES,  // innermost first
    REQUEST_STACK,   // each frame as a FUNCTION, placed where it has come to, and its VARIABLEs
    REQUEST_LOCATE,  // a MARK that has only the top frame's place
    REQUEST_FOLLOW_TESTS, // with each `struct test_switch`, in order, before the program starts
    REQUEST_INTEREST,     // the ACTIVITY without which the debugger would not pause
    REQUEST_FIND_LOCAL,   // the LOCAL that an expression names, if any; it spoils the process
    REQUEST_AIM,          // the SUBJECT that an expression names in frame `a`
    REQUEST_SAY,          // what a logpoint's condition has SAID here; it spoils the process
    REQUEST_HIDE_RUNTIME, // steps pass over all of the runtime's own scripts

    // With a subject, from the start of a block. Copies that are given this and then the same
    // orders behave alike to the bit, since `b` becomes the engine's clock. With `a` at 0 the copy
    // only numbers objects, for AIM to name them. Otherwise it watches the subject, and by block
    // `a` reports the CHANGE that it asks for, and STOPPED.
    REQUEST_TRACK,
};

// A variable that lives in its frame.
struct local {
    int32_t offset;     // or 0
    int32_t start, end; // of its scope, in the source
};

// One call of a function, which lasts across its awaits and yields, as known by a sighting in it.
struct pursuit {
    struct position anchor;
    struct function_id function;
    struct local local;
    uint64_t pivot; // the block around which the local's changes matter
    bool elusive, wants_suspension, looks_ahead;
};

enum { MOST_CHANGES_AT_PIVOT = 16 };

// Sightings in that call up to the anchor. Those that were not seen are in block 0.
struct biography {
    struct position first, suspension;
    struct position earliest; // that was seen

    // Each is the first sighting after a change of the local, and may be past the anchor.
    struct position last_before_pivot, at_pivot[MOST_CHANGES_AT_PIVOT], first_after_pivot;
};

// A place on the heap. Only the agent looks inside, but for the question that comes last.
struct subject {
    uint64_t kind, number;
    uint64_t objects[2];
    char text[1024];

    struct moment after, up_to; // the changes that count
    uint64_t wants_first;       // of them, and else the last
};

// What RESPONSE_SAID starts with. For a logpoint its condition follows, with a NUL. Then come the
// bytes that were written, or else the arguments as the runtime's debugger describes them.
struct saying {
    enum { SAID_TO_CONSOLE, SAID_TO_STDOUT, SAID_TO_STDERR, SAID_BY_LOGPOINT } how;
    char method[12];          // of the console
    uint64_t said_before;     // a logpoint's entries do not count
    struct position sighting; // of a logpoint
    struct caller {
        int32_t script, line, column; // the script is 0 if there is none
    } caller;
};

// A condition that starts with this is a logpoint's. It gives an array of null and the arguments.
#define LOGPOINT_MARK "/* reprise log */"

// A condition that starts with this is a print statement's. Its number follows, and then whether
// JSON is wanted. It gives 0 to say nothing, [value], or [0, what it threw].
#define PRINT_MARK "/* reprise print "

// From the thread's first event after this one, the running task works for this attempt.
struct test_switch {
    uint64_t event, attempt;
};

// The innermost function of a write that is not the runtime's own.
struct write_caller {
    int32_t script, function; // the second is where it starts
    int32_t owner;
};

// What RESPONSE_ORIGIN starts with: where an error began. It comes before the error's MARK, with
// one more for each error that it wraps. The message follows.
struct error_origin {
    enum {
        ORIGIN_UNKNOWN, // it began in the call that was under way at `block`
        ORIGIN_THROWN,
        ORIGIN_MADE,
    } how;
    uint64_t block;
    uint64_t throw_index; // among the block's throws

    // The top frame as it was made.
    struct function_id function;
    int32_t instruction;
    uint32_t depth;

    uint64_t test_block; // where its test started, or 0
    uint32_t attempt;
    uint8_t is_cause, is_timeout;
    uint8_t is_uncertain; // it was known only by its message, which others have too
};

// What RESPONSE_PRINTED starts with. The text and the JSON follow, each with a NUL.
struct printed {
    enum { PRINTED_VALUE, PRINTED_THROW, PRINTED_FAULT } kind;
    uint32_t number;
    struct event_offset event_offset;
    struct position sighting;
};

// What RESPONSE_FUNCTION starts with. Its name and its class's follow, each with a NUL.
struct introduction {
    struct function_id id;
    int32_t script, line, column;
};

// Calls and followed functions are numbered from 1. Times are those of *work*: the nanoseconds of
// processor time that the debugged thread has taken in the replay, less what the debugger took.
// RESPONSE_CALL has the arguments after this, each with a NUL.
struct traced_call {
    uint64_t number, parent, function;
    int64_t work;
    struct event_offset event_offset;
};

// What RESPONSE_RESULT starts with. The value follows.
struct traced_result {
    uint64_t number;
    int64_t work;
    uint32_t threw, awaited;
};

// Ties work to the recorded steady clock. Two with the same work have a wait between them.
struct anchor {
    int64_t work, recorded;
    uint64_t ends_idling; // no JavaScript was under way in that wait
};

// A block of a followed function.
struct stride {
    uint32_t function, slot; // slot 0 begins a call
    struct task task;        // its number may be 0
    uint64_t begins_task;
    struct event_offset event_offset;
};

// Where the debugged thread stopped, after it had run on from its last event.
struct run_end {
    enum {
        RUN_END_BUSY,
        RUN_END_CALL,
        RUN_END_FAULT,
        RUN_END_ALLOCATOR, // the heap filled up by degrees, so this is an earlier place, which
                           // added most
    } how;
    uint32_t is_as_noted; // the recording says that it was here
    uint64_t block;
    struct function_id function; // that was on top in that block, if that is known
    uint32_t next_event;         // the kind of the call that it has come to, or 0
    uint32_t depth;              // of the stack, which is 0 if no JavaScript is running
};

#define SOME_DEPTH UINT32_MAX // it is not 0, but is not known

enum scan {
    SCAN_ALL,
    SCAN_SOME,    // with a block; stops after the first from there that has a pause
    SCAN_FIRST,   // stops at the first pause
    SCAN_STEP,    // likewise, with a step in progress
    SCAN_PROGRAM, // stops at the first position that is not in the runtime's own scripts
};

enum response_type {
    RESPONSE_READY,
    RESPONSE_PARKED,  // with a `struct place`
    RESPONSE_STOPPED, // the same, but the process is good for nothing more
    RESPONSE_ENDED,   // the same, at the end of the tape
    RESPONSE_DONE,
    RESPONSE_DIVERGED, // with a text; RESPONSE_STACK may follow
    RESPONSE_STACK,
    RESPONSE_REFUSED,      // with a text that says why an order cannot be obeyed
    RESPONSE_OUTPUT,       // `a` is the event, and `b` the sink
    RESPONSE_REHASHED,     // with the hash of what event `a` wrote, which was `b`
    RESPONSE_ECHOED,       // with the changed bytes that event `a` wrote, and that have an echo
    RESPONSE_HTTP_REQUEST, // with the start of a message of HTTP that it sends
    RESPONSE_UNPACKED, // with the input that the decoder at `a` has just used; `b` has the codec
                       // and flags
    RESPONSE_TLS_KEY,
    RESPONSE_POSITION,
    RESPONSE_PROGRESS, // it has come to block `a`
    RESPONSE_EVENT,    // in a leg, the debugged thread has made event `a` in block `b`
    RESPONSE_ACTIVITY,
    RESPONSE_FRAME,
    RESPONSE_CALLER, // with a function's name and its script's, each with a NUL; `a` is the
                     // script's id, and `b` the line and column. The first has only the task's
                     // description.
    RESPONSE_BIOGRAPHY,
    RESPONSE_LOCAL,
    RESPONSE_SUBJECT,
    RESPONSE_CHANGE, // by position `b` of block `a`; or if `b` is END_OF_TIME, somewhere in it
    RESPONSE_SAID,
    RESPONSE_INSPECTOR,
    RESPONSE_VARIABLE, // with a name and a preview, each with a NUL
    RESPONSE_PRINTED,
    RESPONSE_FUNCTION,
    RESPONSE_CALL,
    RESPONSE_RESULT,
    RESPONSE_ANCHOR,
    RESPONSE_PATH, // with strides
    RESPONSE_MARK, // with a `struct sent_mark`
    RESPONSE_ORIGIN,
    RESPONSE_PRINTER, // with a `struct write_caller`, for each write to a sink until a test is
                      // marked
    RESPONSE_PRINTED_ERROR, // like an ORIGIN, for an error that the last PRINTER's write has
    RESPONSE_RUN_END,       // with a `struct run_end`
    RESPONSE_THREAD_END,    // the debugged Worker runs no JavaScript after event `a`
};
