// Time in a replay. The clock counts the *blocks* of code that the debugged thread has begun.
// Within a block it counts *positions*, the places where a debugger can pause.
#pragma once

#include "recorder/node/symbols.h"

struct moment {
    uint64_t block;
    uint64_t index; // of the position in its block
};

// Where a process is on the clock, and on the tape.
struct place {
    uint64_t block;
    uint64_t event;       // the thread's last
    uint64_t event_block; // the block in which it made that event
};

// The same in every replay of a run.
struct function_id {
    int32_t start, end;
};

enum position_kind {
    POSITION_PLAIN,
    POSITION_RETURN,
    POSITION_SUSPEND,
    POSITION_DEBUGGER,
    POSITION_THROW, // has only a depth
};

// Only a walk that sees every position knows their indexes. Any other is a *sighting*, to be looked
// up among the positions of its block.
struct position {
    struct moment moment;
    struct function_id function;
    int32_t statement, instruction;
    uint32_t depth;
    uint8_t kind;
    uint8_t hidden; // the user steps over its script
};

static inline bool is_before(struct moment a, struct moment b)
{
    return a.block != b.block ? a.block < b.block : a.index < b.index;
}

static inline bool same_function(struct function_id a, struct function_id b)
{
    return a.start == b.start && a.end == b.end;
}
