// Turns V8's optimising compilers off and on, since only the interpreter can stop at an exact
// block.
#pragma once

enum optimizer_hold { HOLD_FOR_DEBUGGER = 1, HOLD_FOR_FORCED_THROW = 2, HOLD_FOR_WATCH = 4 };

// Deoptimises the calling thread's isolate. Its stack must be walkable.
void optimizers_drop_code(void);

// These are for a replay. Forbidding also drops the optimised code, and no thread gets more while
// any thread has a hold.
void optimizers_forbid(enum optimizer_hold hold);
void optimizers_allow(enum optimizer_hold hold);
