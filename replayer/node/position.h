// Time in a replay. The clock counts the *blocks* of code that the debugged thread has begun.
// Within a block it counts *positions*, the places where a debugger can pause.
#pragma once

#include "recorder/function_id.h"
#include "recorder/node/versions/symbols.h"

struct moment {
    uint64_t block;
    uint64_t index; // of the position in its block
};

// A *task* is a callback that runs from an empty stack, or the rest of a function after an await.
// Tasks are numbered from 1 as they are scheduled, in one of several series.
enum { PROMISE_TASKS, RESOURCE_TASKS, TASK_SERIES };

struct task {
    uint64_t series, number;
};

enum position_kind {
    POSITION_PLAIN,
    POSITION_RETURN,
    POSITION_SUSPEND,
    POSITION_DEBUGGER,
    POSITION_THROW, // has only a depth
};

// Whose code a function is.
enum owner { OWNER_USER, OWNER_LIBRARY, OWNER_RUNTIME };

// Only a walk that sees every position knows their indexes. Any other scan reports a *hit*, which
// must be looked up among the positions of its block. Its index counts those before it that look
// the same.
struct position {
    struct moment moment;
    uint64_t event; // the thread's last
    uint64_t scheduled[TASK_SERIES];
    struct function_id function;
    int32_t statement, source; // offsets in the script
    int32_t instruction;
    uint32_t depth;
    uint32_t attempt; // at a test, that its task works for; or 0
    uint8_t kind;
    uint8_t hidden; // the user steps over its script
    uint8_t owner;
};

// Functions of different scripts may have the same offsets, and so may the parts of one class. This
// tells them apart, within one recording.
struct exact_function {
    struct function_id id;
    int32_t script;
    uint32_t kind; // V8's
};

struct node_frame {
    struct exact_function function;
    uint32_t depth;
    uint8_t hidden, owner;
    uint8_t elusive;         // it may run without that showing in a `struct activity`
    uint8_t resumed, awaits; // known for the top frame only; one that awaits never yields
};

// What happened in a segment of the run, or what a search looks for. Functions share bits.
enum {
    ACTIVITY_ANY,
    ACTIVITY_THROW,
    ACTIVITY_DEBUGGER,
    ACTIVITY_OWN_CODE, // code in one of the user's files ran
    ACTIVITY_FUNCTIONS,
    ACTIVITY_BITS = 32768
};

struct activity {
    uint64_t words[ACTIVITY_BITS / 64];
};

static inline void activity_add(struct activity *activity, uint32_t bit)
{
    activity->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline bool activity_has(const struct activity *activity, uint32_t bit)
{
    return activity->words[bit / 64] >> bit % 64 & 1;
}

static inline uint32_t activity_of(struct function_id function)
{
    uint32_t hash = ((uint32_t)function.start * 2654435761U + (uint32_t)function.end) * 2246822519U;
    return ACTIVITY_FUNCTIONS + (hash >> 8) % (ACTIVITY_BITS - ACTIVITY_FUNCTIONS);
}

static inline bool is_before(struct moment a, struct moment b)
{
    return a.block != b.block ? a.block < b.block : a.index < b.index;
}

static inline bool same_moment(struct moment a, struct moment b)
{
    return a.block == b.block && a.index == b.index;
}

static inline bool is_hit_of(const struct position *hit, const struct position *position)
{
    return hit->moment.block == position->moment.block && hit->kind == position->kind &&
           hit->depth == position->depth && hit->instruction == position->instruction &&
           same_function(hit->function, position->function);
}
