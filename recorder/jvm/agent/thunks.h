// A *thunk* stands in for a function, and moves the calling thread on or off the tape while that
// function runs. It knows only how many words of the stack the function may take as arguments.
#pragma once

// The offsets that thunks.S knows, in `struct thread` and in `struct thunk`.
#define SELF_SELECTOR 0
#define SELF_IN_PROGRAM 1
#define SELF_OUTSIDE 16
#define SELF_URGENCY 32
#define THUNK_ENTRY 16
#define THUNK_TARGET 24
#define THUNK_PARTNER 32
#define THUNK_STACK_WORDS 40
#define THUNK_OUTSIDE 44
#define THUNK_URGENCY 48

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

// A Java method has at most 255 parameters.
enum { MOST_STACK_WORDS = 256 };

// Its address is that of its code, so it can be called.
struct thunk {
    uint8_t code[THUNK_ENTRY];
    const void *entry; // in thunks.S, where the code jumps with this struct in r11
    const void *target;
    struct thunk *partner;
    uint32_t stack_words;
    int32_t outside;
    uint64_t urgency;
};

// Each of these gives a thunk for `target`. If there is no memory for one, it abandons the tape and
// gives `target`.
void *thunks_into_libc(const void *target);                         // for the JDK's core libraries
void *thunks_into_native(const void *target, uint32_t stack_words); // for any other native code
void *thunks_into_hotspot(const void *target, uint32_t stack_words);

// Does the same for the stub of an upcall. Java sees the address, so it is the same in a replay.
void *thunks_into_upcall(const void *stub);

// HotSpot's stub for a downcall takes the function to call as its first or second argument. This
// thunk passes it a thunk for that function.
struct downcall {
    const void *stub;
    bool takes_function_second;
    bool is_urgent;
    uint32_t stack_words;
};

void *thunks_around_downcall(struct downcall downcall);

// Frees what one of the last two gave, and gives the stub.
const void *thunks_free(void *thunk);

#endif
