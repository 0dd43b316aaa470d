// What thunks.S and libraries.c agree on.
#pragma once

#define THUNK_COUNT 512
#define THUNK_SIZE 16

// In `struct thread`.
#define SELF_SELECTOR 0
#define SELF_IN_PROGRAM 1
#define SELF_OUTSIDE 16
