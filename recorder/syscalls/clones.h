// Records processes and threads that start by a trapped system call: in fork(), vfork(), system()
// and popen(), and by a direct clone. posix_spawn() and pthread_create() have wrappers instead.
#pragma once

// In `struct launch`, for clones.S.
#define LAUNCH_CONTINUATION 0
#define LAUNCH_RESULT 8

#ifndef __ASSEMBLER__

#include "recorder/syscalls/calls.h"

// Handles fork, vfork, clone and clone3.
long clone_start(struct call *call);

// The parent of a new process traps once more, to make its event.
bool clone_is_back(const ucontext_t *context);
long clone_finish(ucontext_t *context);

// Call this as a thread exits. It does not return on a thread that clone_start() created.
void clone_exit(void);

// Notes that the process has memory which a forked child would share.
void clone_note_shared_memory(void);

#endif
