// The flags that the agents give V8, from V8's src/flags/flag-definitions.h.
//
// None may change the bytecode, since a recording and its replays must count the same blocks.
#pragma once

// Both agents set these. Short calls would run a copy of the builtins, which lacks our patches.
// WebAssembly that compiles in the background would settle its promises at times that V8 chooses.
#define FLAGS_FOR_BOTH_AGENTS "--no-short-builtin-calls --no-wasm-async-compilation"

// Every replay sets these:
//
// - With one kernel thread, a fork is a whole checkpoint.
// - Sparkplug's code does not survive a stop at an exact block.
// - A hit in the compilation cache would skip the reading of a code cache, and the collector trims
//   that cache at other times in each run.
// - Counting, and holding the targets of WeakRefs, keep more alive than the recording did.
// - A replay cannot write a file for perf.
// - The optimiser shares the one thread, so inlining large functions costs more than it gains.
#define FLAGS_FOR_REPLAY                                                                           \
    "--single-threaded --no-sparkplug --no-compilation-cache --max-old-space-size=65536 "          \
    "--no-perf-basic-prof --no-perf-basic-prof-only-functions --no-perf-prof "                     \
    "--max-inlined-bytecode-size-cumulative=0 --max-inlined-bytecode-size-small=90"

// Optimised code forgets a variable after its last use. TurboFan can be told not to, and Maglev
// cannot.
#define FLAGS_KEEP_VARIABLES "--no-analyze-environment-liveness --no-maglev"

#define FLAGS_NO_SPARKPLUG "--no-sparkplug"
#define FLAGS_NO_MAGLEV "--no-maglev"
#define FLAGS_NO_TURBOFAN "--no-turbofan --no-use-osr"
#define FLAGS_NO_INLINING "--no-turbo-inlining"

#define FLAGS_NO_INLINING "--no-turbo-inlining"

// With these, the compilers allocate every object on the heap, and each by itself.
#define FLAGS_PLAIN_ALLOCATION "--no-turbo-escape --no-turbo-allocation-folding"
#define FLAGS_PLAIN_ALLOCATION_IN_MAGLEV                                                           \
    "--no-maglev-escape-analysis --no-enable-allocation-folding"
