// What a replay of a JVM is asked, and says, when it lists changes or throws.
#pragma once

#include "replayer/jvm/protocol.h"

// JVM_REQUEST_LIST_CHANGES has this, the expression with a NUL, and the user's files. Without a
// method, the value is the slot of the object that is being followed.
struct jvm_change_listing {
    uint64_t method; // a key in the method that has the variable
    int64_t tid;     // of the call that has it
    int32_t depth;
};

// JVM_RESPONSE_CHANGED starts with this. The source's path and the value's preview follow.
struct jvm_listed_change {
    struct jvm_point point;
    int32_t line;
    uint8_t is_guess;
    uint8_t begins_call; // it is no change, and says that the earlier ones were another call's
};

// JVM_RESPONSE_THROWN starts with this. For a new number the source's path and the message follow,
// and otherwise it has been thrown on.
struct jvm_listed_throw {
    struct jvm_point point;
    uint64_t number; // from 1
    int32_t line;
    uint32_t is_uncaught;
};
