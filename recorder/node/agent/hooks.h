// Calls and hooks the functions that symbols.h names. One of the macros below is all that a file
// needs: the linker gathers their bindings, and node_begin() binds them before Node runs.
#pragma once

#include "recorder/node/versions/symbols.h"
#include "recorder/syscalls/tape.h"

struct symbol_binding {
    enum node_symbol symbol;
    void *hook;     // or NULL
    void *variable; // gets the address to call
};

#define NODE_BINDING(name, hook, variable)                                                         \
    __attribute__((used, section("node_bindings"),                                                 \
                   aligned(8))) static const struct symbol_binding binding_##name = {              \
        SYMBOL_##name, (void *)(hook), (void *)&(variable)}

// Declares `name`, to be called like a function.
#define NODE_FUNCTION(type, name, ...)                                                             \
    static type (*name)(__VA_ARGS__);                                                              \
    NODE_BINDING(name, NULL, name)

#define NODE_ADDRESS(type, name)                                                                   \
    static type *(name);                                                                           \
    NODE_BINDING(name, NULL, name)

// Starts the definition of a function that runs in place of `name`, and may call `real_name`.
#define NODE_HOOK(type, name, ...)                                                                 \
    static type (*real_##name)(__VA_ARGS__);                                                       \
    static type hook_##name(__VA_ARGS__);                                                          \
    NODE_BINDING(name, hook_##name, real_##name);                                                  \
    static type hook_##name(__VA_ARGS__)

// Keeps all that `name` does off the tape. Up to 14 integer arguments pass through untouched
// whatever their types, and so does a double.
struct stack_arguments {
    long words[8];
};
#define RUNS_OUTSIDE(name)                                                                         \
    NODE_HOOK(long, name, long a, long b, long c, long d, long e, long f, double x,                \
              struct stack_arguments rest)                                                         \
    {                                                                                              \
        return OUTSIDE(real_##name(a, b, c, d, e, f, x, rest));                                    \
    }

extern struct node_layout layout;

// The bytes of a symbol's code.
struct span {
    uintptr_t start, size;
};
extern struct span node_spans[SYMBOL_COUNT];

bool running_in_node(void);

// Hooks Node, and puts the calling thread on the tape. Returns NULL, or what went wrong.
const char *node_begin(const struct node_map *map, const volatile char *selector);
