// Records and replays stack overflows in JavaScript. How many calls fit on the stack depends on the
// compilers. So a recording throws only as a function begins, and puts the *shape* of the stack on
// the tape: its depth and a hash of its calls. A replay has a larger stack, and throws where it
// first reaches that shape.
#pragma once

// Call this as the thread's JavaScript begins.
void overflows_start(void);

// A replay calls this after each event.
void overflows_follow_tape(void);
