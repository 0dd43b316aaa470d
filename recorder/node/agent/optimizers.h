// V8's optimising compilers. Only the interpreter can stop at an exact block.
#pragma once

enum optimizer_hold { HOLD_FOR_DEBUGGER = 1, HOLD_FOR_FORCED_THROW = 2 };

// For the calling thread's isolate, at a place where its stack can be walked.
void optimizers_drop_code(void);

// For a replay. This drops the code too, and no thread gets more while any has a hold.
void optimizers_forbid(enum optimizer_hold hold);
void optimizers_allow(enum optimizer_hold hold);
