// A method of the user's, decoded for tracing.
//
// A breakpoint is dear, so an instruction that only pushes a value has none. What it has pushed is
// still in its place at the next breakpoint, where it is *caught up* with.
#pragma once

#include "replayer/jvm/agent/debugger.h"

#include <classfile_constants.h>

enum action {
    ACTION_NONE, // it only takes its operands
    ACTION_CONSTANT,
    ACTION_LOAD,
    ACTION_STORE,
    ACTION_INCREMENT,
    ACTION_SHUFFLE, // of the stack's slots
    ACTION_PASS,    // its result is its first operand in another form, as that of a cast is
    ACTION_COMPUTE,
    ACTION_READ,
    ACTION_WRITE,
    ACTION_NEW,
    ACTION_ARRAY,
    ACTION_LAMBDA,
    ACTION_CALL,
    ACTION_JUMP,
    ACTION_BRANCH,
    ACTION_SWITCH,
    ACTION_RETURN,
    ACTION_THROW,
};

// This type stands for an int that may also be a boolean or a char.
enum { ANY_INT = 'i' };

struct instruction {
    enum action action;
    uint8_t opcode; // without `wide`
    bool has_breakpoint;
    bool is_hidden;        // a tool has put it in, so it is no operation
    bool answers_for_mock; // it is the call that Mockito makes in place of the method's own code
    char result;           // its type, or 0

    const char *operands; // the type of each, as one character
    int operand_slots;
    int index, line;
    int slot; // of a variable
    int increment;
    int target; // the number of the instruction that it may jump to; of a switch, the furthest

    uint64_t key;
    uint32_t name; // a text

    // These are interned, and describe the field or the method that it names; or they are "".
    const char *owner, *member, *descriptor;
    uint32_t statics;                     // the holder of a static field, once it is known
    const struct library_method *library; // or NULL
};

struct code {
    jmethodID method;
    const struct method_info *info;
    enum code_state { CODE_WAITING, CODE_TRACED, CODE_RESTING, CODE_FREE } state; // see arming.h
    uint32_t hits; // of its breakpoints
    struct patches *patches;
    struct code *next_resting;

    // The rest is known once it is decoded.
    struct instruction *instructions;
    int count, variable_slots;
    uint32_t first_site;

    const char *parameters; // as `operands`, with `this`
    uint32_t *parameter_names;
};

// Decodes the method, and logs its function and its sites.
void code_decode(JNIEnv *jni, struct code *code);
void code_forget_pool(void); // when a class has been redefined

struct instruction *code_instruction_at(const struct code *code, jlocation index); // or NULL

// opcodes.c fills in what follows from the opcode alone.
struct instruction opcodes_describe(const uint8_t *bytes);

// insertions.c marks the instructions that ticks, JaCoCo and Mockito have put in.
void insertions_hide(struct code *code, const uint8_t *bytes);

static inline bool has_receiver(const struct instruction *call)
{
    return call->opcode != JVM_OPC_invokestatic && call->opcode != JVM_OPC_invokedynamic;
}
