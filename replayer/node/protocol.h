// What reprise and a replay of Node say to each other, beyond replayer/process/protocol.h.
#pragma once

#include "replayer/node/position.h"
#include "replayer/process/protocol.h"

#include <string.h>

// A block, as a point names it.
struct event_offset {
    uint64_t event, blocks;
    uint64_t attempt; // at a test, that the running task works for; or 0
};

// Node's own part of the image header.
struct node_image {
    struct node_map map;
    struct event_offset stored_point; // the debugged thread's last failure, which it must come to
};

_Static_assert(sizeof(struct node_image) <= sizeof(struct image_header){0}.own, "it fits");

static inline const struct node_image *node_image_of(const struct image_header *header)
{
    return (const void *)header->own;
}

// Node's own part of a replay's status.
struct node_status {
    uint64_t lacks_inspector; // so it cannot be debugged
    uint64_t scheduled[TASK_SERIES];
    struct task task;   // that is running; its number may be 0
    struct task origin; // the same, but for a function that has awaited several times, the first
};

_Static_assert(sizeof(struct node_status) <= sizeof(struct replica_status){0}.own, "it fits");

static inline struct node_status node_status_of(struct replica_status status)
{
    struct node_status own;
    memcpy(&own, status.own, sizeof own);
    return own;
}

enum node_request_type {
    // Runs for about `run.milliseconds`, reports its ACTIVITY, and parks.
    REQUEST_RUN_SEGMENT = FIRST_OWN_MESSAGE,

    REQUEST_RUN_NEAR,  // parks in `run_near.until` or a little later, at full speed
    REQUEST_RUN_EXACT, // parks at the start of `run_exact.until`
    REQUEST_SEEK,      // from the start of a block, parks at its position `index`

    // Reports STOPPED in the block that schedules `task`, and before that the task's CALLERs if it
    // can. It always can if it is sent from the start of that block, with a byte of data.
    REQUEST_RUN_TO_TASK,

    REQUEST_RUN_TO_ENTRY, // reports the console's entry `index`, and parks there

    // Reports each position up to `walk.deepest`, and STOPPED at `walk.until`. With a list of
    // functions, only theirs are seen, and all else runs at full speed.
    REQUEST_WALK,
    REQUEST_WALK_USER, // the same for at least the user's functions, and at any depth

    // Reports a hit at each statement in the user's files, with its location in `caller`, and
    // STOPPED at `walk.until`.
    REQUEST_WALK_STATEMENTS,

    // Reports a position wherever the debugger would pause, and STOPPED at `scan.until`. The mode
    // is an `enum scan`.
    REQUEST_SCAN,

    REQUEST_LIST_CHANGES, // with a `struct change_listing`; reports each LISTED_CHANGE, and parks
    REQUEST_LIST_THROWS,  // from the start, runs to the end, and reports each THROW and its FATE

    REQUEST_FOLLOW, // with a `struct call_query`; reports the call's history, and STOPPED

    // From the start, these run to the end. They report each new FUNCTION, with a DONE that waits
    // for GO_ON, whose `follows` says whether to follow it.
    REQUEST_TRACE_CALLS, // reports each CALL and its RESULT, and CLOCK_SAMPLEs
    REQUEST_TRACE_PATH,  // reports the blocks as a PATH, with a DONE like that after each piece
    REQUEST_GO_ON,

    // From the start, with a `struct count_query`. It reports each STATEMENT that is compiled, and
    // their HITS. For each script it reports NEW_SCRIPT and a DONE that waits for GO_ON, whose
    // `follows` says whether to compile the functions that have not run too.
    REQUEST_COUNT_STATEMENTS,

    // From the start, this runs to `run.until`. There it reports each PENDING_PROMISE, then each
    // PROMISE_EDGE, and STOPPED.
    REQUEST_WATCH_PROMISES,

    REQUEST_SAMPLE, // parks again; from now on it reports CLOCK_SAMPLEs, and feeds the runtime's
                    // profiler
    REQUEST_PAUSE,  // at a position, pauses the debugger, which describes the pause if
                    // `describes_pause`

    // DONE follows the answers to these.
    REQUEST_INSPECT, // a message for the runtime's debugger
    REQUEST_FRAMES,  // innermost first
    REQUEST_STACK,   // each frame as a FUNCTION, placed where it has come to, and its VARIABLEs
    REQUEST_LOCATE,  // a MARK that has only the top frame's place
    REQUEST_FOLLOW_TESTS, // with each `struct test_switch`, in order, before the program starts
    REQUEST_INTEREST,     // the ACTIVITY without which the debugger would not pause
    REQUEST_FIND_LOCAL,   // the LOCAL that an expression names, if any; the process cannot run
                          // afterwards
    REQUEST_FIND_TARGET,  // the watch target that an expression names in `frame`
    REQUEST_LOG_HERE,     // the entry that a logpoint makes here; the process cannot run afterwards
    REQUEST_HIDE_RUNTIME, // steps pass over all of the runtime's own scripts

    REQUEST_SET_TIMES, // with each `struct time_span`, in order, for print statements; DONE follows

    // This has the name of a variable from outside the function in `frame`, or any variable with a
    // ["member"], or `this`. It reports the VARIABLE, unless that cannot be read or is only code,
    // and DONE.
    REQUEST_OUTER_VALUE,

    // This has a watch target, and is sent at the start of a block. Copies that get it and then the
    // same requests behave alike to the bit, since `track.clock` becomes V8's clock. With
    // `track.until` at 0 the copy only numbers objects, so that REQUEST_FIND_TARGET can name them.
    // Otherwise it watches the target, and by that block reports the CHANGE that is asked for, and
    // STOPPED.
    REQUEST_TRACK,

    // This has a `struct flow_query` and any expression, and is sent before the program starts. It
    // reports the FLOW, and STOPPED or ENDED.
    REQUEST_FLOW,
};

struct flow_query {
    struct moment goal;
    uint64_t test_block; // where the goal's test starts, or 0
    uint64_t last_block; // up to which it goes on after the goal's statement, or 0
    uint64_t has_expression;
};

// A variable that lives in its frame.
struct local {
    int32_t offset;     // or 0
    int32_t start, end; // of its scope, in the source
};

// This asks about one call of a function, which lasts across its awaits and yields. The call is
// known by a hit in it, the anchor.
struct call_query {
    struct position anchor;
    struct exact_function function;
    struct local local;
    uint64_t pivot; // the block around which the local's changes matter
    bool elusive, wants_suspension, looks_ahead;
    bool wants_trail; // each location that the call has come to before the anchor is a TRAIL
};

enum { MOST_CHANGES_AT_PIVOT = 16 };

// This has the hits in that call up to the anchor. Those that were not seen are in block 0.
struct call_history {
    struct position first, suspension;
    struct position earliest; // that was seen

    // Each of these is the first hit after a change of the local, and may be past the anchor.
    struct position last_before_pivot, at_pivot[MOST_CHANGES_AT_PIVOT], first_after_pivot;
};

// A watch target is a place on the heap. Only the agent reads its first fields, and reprise fills
// in the rest.
struct watch_target {
    uint64_t kind, number;
    uint64_t objects[2];
    char text[1024];

    struct moment after, up_to; // the changes that count
    uint64_t wants_first;       // of them, and else the last
    uint64_t is_thorough;       // no code is optimised, so that no write goes unseen
};

// RESPONSE_CONSOLE_ENTRY starts with this. For a logpoint its condition follows, with a NUL. Then
// come the bytes that were written, or else the arguments as V8's debugger describes them.
struct console_header {
    enum { ENTRY_OF_CONSOLE, ENTRY_OF_STDOUT, ENTRY_OF_STDERR, ENTRY_OF_LOGPOINT } how;
    char method[12];         // of the console
    uint64_t entries_before; // a logpoint's entries do not count
    struct position hit;     // of a logpoint
    struct caller {
        int32_t script, line, column; // the script is 0 if there is none
    } caller;
};

// A condition that starts with this is a logpoint's. It gives an array, which starts with null, or
// with what its own condition threw in an array of two. The arguments follow.
#define LOGPOINT_MARK "/* reprise log */"

// A condition that starts with this is a print statement's. Its number follows, and then whether
// JSON is wanted. It gives 0 to say nothing, [value], [0, what it threw], or [0, what its
// condition threw, 0].
#define PRINT_MARK "/* reprise print "

// An evaluation that starts with this gives a string: the value's preview, a newline, and its JSON.
#define SHOW_MARK "/* reprise show */"

// A condition whose last line is this and a breakpoint's id is reported if it throws.
#define BREAKPOINT_MARK "\n//# breakpoint="

// From the thread's first event after this one, the running task works for this attempt.
struct test_switch {
    uint64_t event, attempt;
};

// The innermost function of a write that is not the runtime's own.
struct write_caller {
    int32_t script, function; // the second is where it starts
    int32_t owner;
};

// RESPONSE_ORIGIN starts with this, which says where an error began. The message follows. The
// response comes before the error's MARK, with one more for each error that it wraps.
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

// RESPONSE_PRINTED starts with this. The text and the JSON follow, each with a NUL.
struct printed {
    enum { PRINTED_VALUE, PRINTED_THROW, PRINTED_CONDITION_THROW, PRINTED_FAULT } kind;
    uint32_t number;
    struct event_offset event_offset;
    struct position hit;
};

// A part of the run in which the thread read no clock. Its time is spread evenly over its blocks.
struct time_span {
    struct time_mark {
        uint64_t event, block;
        double nanoseconds; // on the steady clock
    } from, until;
};

// RESPONSE_FUNCTION starts with this. Its name and its class's follow, each with a NUL.
struct function_info {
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

// RESPONSE_RESULT starts with this. The value follows.
struct traced_result {
    uint64_t number;
    int64_t work;
    uint32_t threw, awaited;
};

// A block of a followed function.
struct path_block {
    uint32_t function, slot; // slot 0 begins a call
    struct task task;        // its number may be 0
    uint64_t begins_task;
    uint64_t scheduled[TASK_SERIES];
    struct event_offset event_offset;
};

// Statements are numbered from 0, in the order of their bytecode. RESPONSE_STATEMENT has this.
struct counted_statement {
    struct caller location;
    uint32_t function;  // counts the compiled ones
    uint32_t is_return; // it leaves the function, and stands at the end of what does so
};

// The user's innermost frame, at some time in a block.
struct users_call {
    uint64_t block;
    struct function_id function; // or zeroes if there is none
    int32_t instruction, unused;
};

enum { MOST_PENDING_PROMISES = 1 << 20 };

struct pending_promise {
    struct users_call call; // that made it
    uint64_t event;
    uint32_t attempt;
    uint16_t frames_above; // of libraries and the runtime, which that call was in
    uint8_t has_parent;    // an `await` or a call of `then` made it
    uint8_t is_awaited;
};

// It names promises by their order among the responses, from 1.
struct promise_edge {
    uint32_t waiter, awaited, is_guess;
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

enum node_response_type {
    RESPONSE_POSITION = FIRST_OWN_MESSAGE,
    RESPONSE_ACTIVITY,
    RESPONSE_FRAME,
    RESPONSE_CALLER,    // `caller`, with a function's name and its script's, each with a NUL. The
                        // first has only the task's description.
    RESPONSE_AWAITER,   // like a CALLER, for the `await` itself; it comes before its callers
    RESPONSE_BY_RUNNER, // in place of those two, if a test runner has scheduled the task
    RESPONSE_CALL_HISTORY,
    RESPONSE_TRAIL,  // a location in `caller`
    RESPONSE_EFFORT, // `index` says how many positions were gone over for a trail
    RESPONSE_LOCAL,
    RESPONSE_WATCH_TARGET,
    RESPONSE_CHANGE, // by position `change.index` of its block, or if that is END_OF_TIME,
                     // somewhere in it
    RESPONSE_LISTED_CHANGE,
    RESPONSE_THROW,
    RESPONSE_THROWS_FATE, // `fate`, which a later one for that throw replaces
    RESPONSE_CONSOLE_ENTRY,
    RESPONSE_INSPECTOR,
    RESPONSE_VARIABLE, // with a name and a preview, each with a NUL
    RESPONSE_PRINTED,
    RESPONSE_FUNCTION,
    RESPONSE_CALL,
    RESPONSE_RESULT,
    RESPONSE_PATH, // with a `struct path_block` for each block
    RESPONSE_STATEMENT,
    RESPONSE_NEW_SCRIPT, // with its id in `caller`
    RESPONSE_HITS,       // with a `struct site_hits`
    RESPONSE_PENDING_PROMISE,
    RESPONSE_PROMISE_EDGE,
    RESPONSE_ORIGIN,
    RESPONSE_PRINTER, // with a `struct write_caller`, for each write to a sink until a test is
                      // marked
    RESPONSE_PRINTED_ERROR, // like an ORIGIN, for an error that the last PRINTER's write has
    RESPONSE_RUN_END,       // with a `struct run_end`
    RESPONSE_THREAD_END,    // the debugged Worker runs no JavaScript after `event`
};
