// Knows what the methods of the JDK do, and finds out whether any other has changed its receiver.
#pragma once

#include "replayer/jvm/agent/flow/frames.h"

enum effect {
    EFFECT_NONE,
    EFFECT_PASS,           // it gives its first operand, perhaps boxed or unboxed
    EFFECT_CHANGE,         // of its first operand, unless it gives false
    EFFECT_CHANGE_THIRD,   // likewise
    EFFECT_FILL,           // it changes its first argument that is an object
    EFFECT_GET,            // of a member, whose key is its first argument if it has any
    EFFECT_GET_OR_DEFAULT, // likewise
    EFFECT_SET,            // likewise, to its last argument
    EFFECT_SET_IF_ABSENT,
    EFFECT_GET_OR_MAKE, // as computeIfAbsent
    EFFECT_UPDATE,      // of a member, to what it gives
    EFFECT_REMOVE,      // of a member, which it gives
    EFFECT_ADD,         // of its argument to a collection
    EFFECT_PEEK,        // it gives one of a collection's members
    EFFECT_TAKE,        // and removes that
    EFFECT_VIEW,        // it gives an iterator, a view or a wrapper of its first object
    EFFECT_START,       // it gives a future, whose value its first argument works out

    EFFECT_STUB, // it is a part of a stubbing of Mockito's
    EFFECT_CLOCK,
    EFFECT_RANDOM,
    EFFECT_OUTSIDE,
};

struct library_method {
    const char *classes; // a pattern for fnmatch(), of the class that the call names
    const char *names;   // likewise
    int arguments;       // or ANY_COUNT
    enum effect effect;
};

enum { ANY_COUNT = -1 };

// library_methods.c names a call, finds its row, and gives it another action if it is no real call.
void library_classify(struct instruction *call);

void library_begin(const struct step *step);
uint32_t library_complete(const struct step *step);               // gives the FLOW_RESULT
void library_note_made(const struct frame *frame, uint32_t made); // by its call
enum flow_source library_source(const struct frame *frame);

// stubs.c. The last is for a call on a mock, and gives the write of the stub that has answered, or
// 0.
void stubs_note_stubbing(const struct frame *frame);
bool stubs_is_mock(uint32_t object);
uint32_t stubs_note_call(const struct frame *frame, const struct flow_operation *result);

// members.c. The last logs a FLOW_RESULT with any read or write of one member, which then stands in
// for the change of the whole object.
int64_t members_count(JNIEnv *jni, uint32_t collection); // or -1
void members_begin(const struct frame *frame);
uint32_t members_log_result(const struct step *step, struct flow_operation result);

static inline enum effect effect_of(const struct frame *frame)
{
    return frame->at->library ? frame->at->library->effect : EFFECT_NONE;
}

static inline uint32_t operand_object(const struct frame *frame, int number)
{
    return object_of(flow_log_at(frame_operand(frame, number)));
}

static inline uint32_t collection_of(const struct frame *frame)
{
    uint32_t receiver = operand_object(frame, 0);
    return objects_at(receiver)->viewed ?: receiver;
}

static inline bool has_failed(const struct frame *frame, const struct flow_operation *result)
{
    return frame->at->result == 'Z' && !result->value.integer;
}
