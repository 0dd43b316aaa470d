// A tape ends at each thread's last event, but whatever ended the process came later. An agent
// notes what that was in these structs, in the memory that it shares with the launcher.
#pragma once

#include "recorder/function_id.h"

#include <stdatomic.h>

enum ending_cause {
    ENDING_UNKNOWN,
    ENDING_STOPPED, // by a signal from outside, or at the time limit
    ENDING_FAULT,   // or an abort
    ENDING_FULL_HEAP,
    ENDING_NO_MEMORY,        // for something other than the heap
    ENDING_FULL_WORKER_HEAP, // which ends only that Worker
};

enum thread_state {
    THREAD_COMPUTING,
    THREAD_IN_CALL,  // in a call that would have been its next event
    THREAD_AT_EVENT, // it had not yet returned from its last event
};

enum { ENGINE_THREAD = -1 }; // the id of a runtime's own thread, which has no stream

enum { FUNCTIONS_NOTED = 16, THREADS_NOTED = 256, NATIVE_FRAMES_NOTED = 32 };

struct thread_ending {
    int32_t thread;
    enum ending_cause cause;
    enum thread_state state;
    int32_t signal;      // of a fault
    uint64_t event;      // the thread's last event
    uint64_t stretch_ms; // an upper bound on the time since that event
    uint64_t addon_call; // the addon call in progress, numbered from 1 in its thread; or 0

    // The event at which some thread requested the job in progress; or 0.
    int32_t origin_thread;
    uint64_t origin_event;

    // The different functions that had frames on its stack, innermost first.
    uint32_t function_count;
    struct function_id functions[FUNCTIONS_NOTED];
};

struct native_frame {
    uint64_t address; // in its file
    bool is_addon;    // or anything else that came by dlopen()
    char path[503];

    // The exported function that it is in, for a library whose file has been deleted.
    char exported[128];
    uint64_t exported_start;
};

struct ending_notes {
    _Atomic bool takes_requests; // the agent handles ENDING_REQUEST, which would otherwise kill it
    _Atomic uint32_t answers;    // how many threads have answered that
    _Atomic uint32_t threads_claimed;
    struct thread_ending threads[THREADS_NOTED];

    int32_t faulting_thread;
    uint32_t frame_count; // of its last fault, innermost first
    struct native_frame frames[NATIVE_FRAMES_NOTED];

    // A JVM runs one thread at a time, and keeps these up to date instead of answering requests.
    _Atomic int64_t last_event_ns;    // on the steady clock
    _Atomic int32_t computing_thread; // plus one; or 0 while all wait
};

// The launcher queues a SIGSYS with this value for each thread of a process that it is about to
// kill. The thread notes where it is, and then waits to be killed.
enum { ENDING_REQUEST = 0x72657072 };
