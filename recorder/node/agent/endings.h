// What both agents know about how a thread may end.
#pragma once

#include "recorder/syscalls/agent.h"
#include "recorder/thread_ending.h"

// Each agent defines this. A recording notes the calling thread's ending.
void ending_note(enum ending_cause cause);

// What an addon is doing on this thread.
struct addon_work {
    uint64_t calls;        // from JavaScript, so far
    uint64_t call;         // the number of the innermost that is under way, or 0
    void (*on_call)(void); // or NULL
};

extern THREAD_LOCAL struct addon_work addon_work;

// Lists the distinct functions that have frames on the stack, innermost first, and gives their
// number. It starts at the frame pointer `frame`, and looks at up to `most_frames`. It is safe at
// any instruction, but finds fewer or none while a frame is half built.
size_t stack_sample(uintptr_t frame, size_t most_frames, struct function_id *functions,
                    size_t room);
