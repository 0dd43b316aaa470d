// The constants that thunks.S and native_libraries.c share.
#pragma once

#define THUNK_COUNT 512
#define THUNK_SIZE 16

// The offsets of fields in `struct thread`.
#define SELF_SELECTOR 0
#define SELF_IN_PROGRAM 1
#define SELF_OUTSIDE 16
