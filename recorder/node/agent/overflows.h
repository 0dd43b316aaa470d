// Stack overflows in JavaScript. How many calls fit on the stack depends on the compilers. So a
// recording throws only as a function begins, and puts the shape of the stack on the tape. A replay
// has room for more, and throws where it first comes to that shape.
#pragma once

// As the thread's JavaScript begins.
void overflows_start(void);

// For a replay, after each event.
void overflows_follow_tape(void);
