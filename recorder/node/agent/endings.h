// What both agents know about how a thread may end.
#pragma once

#include "recorder/syscalls/agent.h"
#include "recorder/thread_ending.h"

// Each mode has its own. A recording notes the calling thread's ending, and a replay does nothing.
void ending_note(enum ending_cause cause);

// What an addon is doing on this thread.
struct addon_work {
    uint64_t calls;        // from JavaScript, so far
    uint64_t call;         // the number of the innermost that is under way, or 0
    void (*on_call)(void); // or NULL
};

extern THREAD_LOCAL struct addon_work addon_work;

// Gives how many different functions have frames on the stack, innermost first, from the frame
// pointer `frame` on and for up to `most_frames`. It is safe at any instruction, and then finds
// fewer or none if the frames are not in order.
size_t stack_sample(uintptr_t frame, size_t most_frames, struct function_id *functions,
                    size_t room);
