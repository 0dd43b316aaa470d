// A *flow* says which value came from which, in a part of a run. A replay process writes it down
// (replayer/agent/flow_log.h), and `why` follows it backwards (server/why/).
//
// It is a list of *operations* in the order in which they ran. A runtime links only what travels in
// its registers or on its stack. Shared code works out the rest: which write a read has seen, which
// branch let an operation run, and which write a branch has skipped.
//
// Code is *traced* if its operations are listed. A call of other code, such as a built-in method,
// is one FLOW_CALL and one FLOW_RESULT. Each table's index 0 is unused, and means "none".
#pragma once

#include <stdint.h>

enum flow_type {
    FLOW_NO_VALUE, // there is none, or it is not known
    FLOW_UNDEFINED,
    FLOW_NULL,
    FLOW_BOOLEAN,
    FLOW_INTEGER,
    FLOW_FLOAT,  // on Node only a number that is no integer, so that equal numbers are alike
    FLOW_SINGLE, // a finite `float` of Java, which is shown with fewer digits
    FLOW_STRING, // in Java a box is what it holds, and a char is a string
    FLOW_OBJECT, // or a function, a scope, a symbol, or a class with its static fields
    FLOW_TYPES,
};

// Equal values have the same type and the same `bits`.
union flow_bits {
    uint64_t bits;
    int64_t integer; // or a boolean
    double real;
    struct {
        uint32_t text;   // its first FLOW_LONGEST_TEXT characters, or 0 if those were not read
        uint32_t length; // in characters
    };
    uint64_t object;
};

// Each comment lists the inputs, in the terms of `enum flow_role`.
enum flow_kind {
    FLOW_UNSEEN,   // a value whose making was not traced, such as a local from before the flow
    FLOW_CONSTANT, // a literal that is no object
    FLOW_MAKE,     // a new object, array or function. Its literal members need no FLOW_WRITE.
    FLOW_COMPUTE,  // OPERANDs, in the order of the source; `name` is the operator, as "+" or "<"
    FLOW_ASSIGN,   // SAME; to the local variable whose slot is `key`

    // `object` is the holder: an object, a class, or a scope whose variables functions share. The
    // member is `name` if it has one, and else `key`: an index, a slot, or the bits of a map's key.
    // A getter or a setter is a call. A built-in method that reads or writes one member, such as a
    // map's `get` or an array's `push`, may be one of these between its call and its result.
    FLOW_READ,  // HOLDER, KEY
    FLOW_WRITE, // SAME, HOLDER, KEY; to delete a member is to write FLOW_NO_VALUE

    FLOW_CALL,      // CALLEE, HOLDER, OPERANDs; `name` is that of an untraced callee, as "sort"
    FLOW_ENTER,     // CALL: the innermost under way in this task, if any. Its value is the closure.
    FLOW_PARAMETER, // SAME if a traced call gave it, and else CALL. `key` is as for FLOW_ASSIGN.
    FLOW_RETURN,    // SAME. A traced caller uses it as the call's value, with no FLOW_RESULT.
    FLOW_RESULT,    // CALL; of untraced code, which has changed `object` if that is not 0
    FLOW_RESUME,    // SAME: what settled the awaited promise, if that is known; HOLDER: the promise

    FLOW_BRANCH, // OPERANDs; its value is what it tested, and `key` the site that it went to
    FLOW_THROW,  // SAME for a `throw`. For the runtime's own: the OPERANDs of what failed, or CALL.
    FLOW_CATCH,  // SAME: the FLOW_THROW, or the FLOW_RESUME of a rejection
    FLOW_KINDS,
};

// On Node some operations say more:
//
// - A FLOW_RESULT has SAME if its value is known to be an earlier operation's, as a FLOW_READ's is
//   for `get`. It has an OPERAND for a member that it has only tested, as `has` does.
// - A FLOW_CATCH is at the site that the exception left, and `key` is its handler's. The exception
//   has skipped the sites between.
// - A FLOW_CALL that settles a promise has the value that it settles it with.
// - A FLOW_READ of the environment, and a FLOW_THROW of a native call, may have a `source`.

// In Java a FLOW_RESULT that gives or fills a byte[] has some of those bytes in `key`, as a text of
// hexadecimal digits. None of them is 0.

enum flow_role {
    ROLE_SAME, // the operation's value is this one's
    ROLE_OPERAND,
    ROLE_HOLDER, // or a call's receiver
    ROLE_KEY,
    ROLE_CALLEE,
    ROLE_CALL,
    FLOW_ROLES,
};

struct flow_input {
    uint32_t operation : 28; // always an earlier one
    uint32_t role : 4;
};

// What a FLOW_RESULT depends on besides its call's inputs.
enum flow_source { SOURCE_NONE, SOURCE_CLOCK, SOURCE_RANDOM, SOURCE_OUTSIDE, FLOW_SOURCES };

struct flow_operation {
    uint8_t kind, type, source;
    uint8_t is_rejection; // a FLOW_RESUME throws its value
    uint32_t site;
    uint32_t frame;       // its FLOW_ENTER, or 0 in one. A frame lasts across awaits and yields.
    uint32_t first_input; // they end where the next operation's begin
    uint32_t name;        // a text
    uint32_t object;
    uint64_t key;
    union flow_bits value;
    uint64_t time; // the runtime's own, from which it can find the point
};

// A *site* is one instruction of a traced function.
enum flow_site_kind {
    SITE_PLAIN,
    SITE_JUMP,   // to `target`
    SITE_BRANCH, // to `target` or to the next site; a switch has its furthest target
    SITE_EXIT,   // a return or a throw
    SITE_ASSIGN, // `target` is the slot
    SITE_WRITE,  // `target` is the member's name, or 0 if it has none or it is computed
    SITE_CALL,
    FLOW_SITE_KINDS,
};

struct flow_site {
    uint32_t function;
    uint32_t kind, target;
    int32_t line, column; // from 0, in the script's own text. Only the user's functions need them.
    uint64_t key;         // the runtime's own, as `time` is
};

// Its sites are all its instructions, in their order.
struct flow_function {
    uint32_t name; // a text
    uint32_t first_site, site_count;
    int32_t script; // its id in the target's `struct scripts`, once the runtime has given the flow
    uint32_t is_users;
};

struct flow_object {
    uint32_t class; // a text, such as "Array"; for a function, its name
    enum { OBJECT_PLAIN, OBJECT_FUNCTION, OBJECT_SCOPE, FLOW_OBJECT_KINDS } kind;
    uint32_t label; // a text that says which one it is, as an error's message; or 0
};

// All operations from `first` up to the next stretch ran in one task, with no event between them.
struct flow_stretch {
    uint64_t event;   // the last before them
    uint64_t task;    // a thread of Java. On Node it differs for each callback and each microtask.
    uint64_t attempt; // at a test, that the task is known to work for; or 0
    uint32_t first;

    // Some of the user's code may have run untraced before this stretch, and since the one before.
    uint32_t follows_gap;
};

enum flow_table {
    TABLE_OPERATIONS,
    TABLE_INPUTS,
    TABLE_SITES,
    TABLE_FUNCTIONS,
    TABLE_OBJECTS,
    TABLE_STRETCHES,
    TABLE_TEXTS, // UTF-8, each followed by a NUL. A text is known by its offset, and occurs once.
    TABLE_GOAL,  // one `struct flow_goal`, with no unused first one
    FLOW_TABLES,
};

// The flow goes on past the point that it was asked for, to the end of the statement there.
struct flow_goal {
    uint32_t first; // operation from the point on
    uint32_t frame; // the innermost at the point
    uint32_t value; // the operation that has the value of the expression, if one was asked for
};

enum { FLOW_MOST_OPERATIONS = 4000000, FLOW_LONGEST_TEXT = 1000 };
