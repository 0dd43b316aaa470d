// Knows what the methods of the JDK do, and finds out whether any other has changed its receiver.
#pragma once

#include "replayer/jvm/agent/flow/frames.h"

enum effect {
    EFFECT_NONE,
    EFFECT_PASS,           // it gives its first operand, perhaps boxed or unboxed
    EFFECT_CHANGE,         // of its first operand, unless it gives false
    EFFECT_CHANGE_THIRD,   // likewise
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
    EFFECT_VIEW,        // it gives an iterator or a view of a collection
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
uint32_t library_complete(const struct step *step); // gives the FLOW_RESULT
enum flow_source library_source(const struct frame *frame);
