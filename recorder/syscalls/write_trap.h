// Stops a thread just before its next write to any of a few ranges of memory, by making their pages
// read-only. That is the same place under every compiler, which no count of instructions is.
//
// The program cannot tell. Whichever thread writes first clears the trap, and so does any system
// call, since the kernel would fail instead of faulting.
#pragma once

#include "recorder/syscalls/agent.h"

// Call this before the program starts, if the trap may ever be set.
void write_trap_prepare(void);

// Adds whole pages that are writable. Only the latest ranges are kept. Remove a range before its
// memory is freed.
void write_trap_add(void *start, size_t size);
void write_trap_remove(const void *start);

// If the calling thread is the next to write, and has made no event until then, `handler` runs
// before that write, in a signal handler. Gives false if the trap cannot be set now.
bool write_trap_set(void (*handler)(void));
void write_trap_clear(void);

// A recording makes each system call that may write to the program's buffers between these two.
void write_trap_begin_call(void);
void write_trap_end_call(void);
