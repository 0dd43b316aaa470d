// Follows the functions that a query chooses. As each function first runs, the agent describes it
// to reprise, which answers whether to follow it.
#pragma once

#include "replayer/node/agent/debugger.h"

struct followed_function {
    uint32_t number;       // counts the followed functions from 1; or 0 if this one is not followed
    v8_handle shared_info; // set only if it is followed
    int script;
    struct function_id id;
    struct followed_function *next; // the next function with the same hash
};

struct follower {
    // This is called just before one of the function's blocks is counted, from any of V8's tiers,
    // and must not touch V8. It returns whether to call `look` too, which happens only in the
    // interpreter.
    bool (*at_block)(const struct followed_function *function, int slot, uint64_t block);

    // This is called once, before the function's first block. It may be NULL.
    void (*adopt)(const struct followed_function *function);
    void (*look)(const struct followed_function *function, struct call_frame call, uint64_t block);
};

void follow_chosen(const struct follower *follower);

// Sends RESPONSE_DONE, and waits for reprise's answer: whether to follow. Until then it
// answers requests to the inspector.
bool await_go_on(void);
