// Closes the ways around the boundary that only a program's own native code takes, whether that is
// an addon of Node or a library of a JVM.
#pragma once

#include "recorder/syscalls/calls.h"

// Call this once, before such code runs.
void native_code_prepare(void);

// The loader has relocated a library, and is yet to run its constructors.
void native_code_note_relocation(void);

// A runtime with strict turns sets this, since there nobody takes the baton from a blocked thread.
// A wait for one of libc's own locks, such as a stream's, is then an event if it is a long one.
extern bool native_code_orders_libc_locks;

// Makes a futex call that libc made for itself.
long native_code_futex(struct call *call);
