// Follows the functions that reprise chooses, each of which it is asked about as it first runs.
#pragma once

#include "replayer/node/agent/debugger.h"

struct chosen {
    uint32_t number;       // or 0 if it is not followed
    v8_handle shared_info; // of one that is
    int script;
    struct function_id id;
    struct chosen *next; // with the same hash
};

struct follower {
    // Just before one of its blocks is counted, from any tier. It must not touch V8, and says
    // whether `look` is to be called too, which only the interpreter can.
    bool (*at_block)(const struct chosen *function, int slot, uint64_t block);

    void (*adopt)(const struct chosen *function); // once, before its first block; or NULL
    void (*look)(const struct chosen *function, struct call_frame call, uint64_t block);
};

void follow_chosen(const struct follower *follower);

// Reports DONE, and gives what the answer says.
bool await_go_on(void);
