// Decodes V8's bytecode, by V8's own tables of names and operands.
#pragma once

#include "recorder/node/agent/heap.h"
#include "recorder/node/versions/v8_bytecode.h"

// What an instruction does to the flow.
enum action {
    DO_COMPUTE, // also whatever has no row of its own
    DO_NOTHING, // what it gives is V8's own business
    DO_LOAD,
    DO_STORE,
    DO_CONSTANT,
    DO_MAKE,
    DO_CONVERT, // often it leaves the value as it is

    DO_GET,
    DO_SET,
    DO_DELETE,
    DO_GET_SLOT,
    DO_SET_SLOT,
    DO_GET_CELL,
    DO_SET_CELL,
    DO_MAKE_SCOPE,
    DO_PUSH_SCOPE,
    DO_POP_SCOPE,

    DO_CALL,
    DO_COPY,     // it acts like a call of a built-in function
    DO_GATHER,   // the frame's arguments, into an array
    DO_YIELDING, // it wraps a value as an iterator's result

    DO_JUMP,
    DO_BRANCH,
    DO_SWITCH,
    DO_RETURN,
    DO_THROW,

    DO_CONTINUE, // a generator starts with this, which goes to where it left off
    DO_SUSPEND,
    DO_RESUME,
    DO_AWAIT,
    DO_RESOLVE,
    DO_REJECT,
};

enum trait {
    IS_NAMED = 1, // its first number is a member's name, among the constants
    IS_GLOBAL = 2,
    HAS_IMMEDIATE = 4,
    HAS_RECEIVER = 8,
    SPREADS = 0x10,
    CONSTRUCTS = 0x20,
    IS_BACKWARD = 0x40,
    TAKES_ONE = 0x80, // only its first register matters
    CHANGES_FIRST = 0x100,
    IS_RETHROW = 0x200,
    IS_REST = 0x400,
    MAKES_RECEIVER = 0x800, // it may construct `this`, in its last register
};

// A row is for each bytecode, or each function of V8's runtime, whose name starts with `prefix`.
struct bytecode {
    const char *prefix;
    enum action action;
    unsigned traits;
    const char *name; // for the flow
};

enum { MOST_REGISTERS = 4, MOST_NUMBERS = 3 };

// A *slot* is a number of words from the frame's pointer. A list of registers runs downwards.
struct instruction {
    const char *bytecode;
    uint32_t offset;
    uint16_t traits;
    uint8_t action, accumulator_use;
    int32_t registers[MOST_REGISTERS], numbers[MOST_NUMBERS];
    int32_t list, out;
    uint16_t list_count;
    uint8_t register_count, out_count;
    bool has_prefix;
    uint32_t name; // a text

    // functions.c fills in the rest.
    uint32_t target; // the index of the instruction that it jumps to
    int32_t line;
    bool is_position, is_statement;
    bool assigns;   // to what may be a named local of the user's
    bool is_hidden; // V8 has made up this branch, or this way out
    bool has_run;   // while it was traced
    uint8_t hits;   // in `last_block`
    uint32_t loose_hash;
    uint64_t last_block;
};

// Returns false if this build of Node lacks a table.
bool bytecodes_prepare(void);

// Says whether the interpreter's handler of that bytecode does an instruction's work itself.
bool bytecodes_is_instruction(unsigned code);

// Gives the size of the instruction at `bytes`.
size_t bytecodes_decode(const uint8_t *bytes, struct instruction *instruction);

// These count the single registers and then those of the list.
static inline unsigned input_count(const struct instruction *instruction)
{
    return instruction->register_count + instruction->list_count;
}

static inline int32_t input_slot(const struct instruction *instruction, unsigned index)
{
    return index < instruction->register_count
               ? instruction->registers[index]
               : instruction->list - (int32_t)(index - instruction->register_count);
}
