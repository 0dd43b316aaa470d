// Starts program threads, and decides when they hold the baton. A *program thread* has events on
// the tape. An *engine thread*, such as a compiler's, does not.
//
// JavaScript and the jobs of libuv's pool only *compute*: whatever they do to another thread goes
// through a call that is an event. So they run without the baton, side by side as in plain Node.
// The code between them, in Node and libuv, also shares lock-free state, so it runs under the
// baton.
#pragma once

#include "recorder/syscalls/tape.h"

enum { MOST_PROGRAM_THREADS = 65536 }; // over the life of a process

// A replay's threads have this much more stack, for frames that the recording had optimised.
enum { REPLAY_STACK_FACTOR = 4 };

// While it is set, the next thread that this one starts belongs to the engine.
extern THREAD_LOCAL bool next_thread_runs_free;

// The next thread that this one starts gets this many more bytes of stack than it asks for.
extern THREAD_LOCAL size_t next_thread_extra_stack;

// An event in which one thread gave another work to do.
struct origin {
    int thread;
    uint64_t event; // or 0
};

// The origin of this thread's current work. At first it is the event that created the thread.
extern THREAD_LOCAL struct origin thread_origin;

static inline struct origin origin_of_event(void)
{
    return (struct origin){.thread = self.id, .event = tape_last_event()};
}

// How many program threads have ever started.
extern int program_threads;

// Whether what this thread does next has to be ordered against other threads.
static inline bool needs_order(void)
{
    return on_tape() && program_threads > 1;
}

// A thread computes without the baton between the first two, and holds it between the last two.
// Pass each begin's result to its end.
bool computing_begin(void);
void computing_end(bool began);
bool exclusive_begin(enum event_kind kind);
void exclusive_end(bool was_computing);

// Each agent defines these for the start of a program thread. The second runs on the new thread.
void tape_thread_created(int id);
void tape_attach_thread(void);

// The calling thread has made its last event, and runs on as one of the engine's.
void tape_detach_thread(void);
