// Wraps a builtin that V8 has in machine code with a C function, which may call the original.
#pragma once

#include "recorder/node/agent/v8.h"
#include "recorder/node/versions/v8_frames.h"

struct builtin_call {
    struct isolate *isolate;
    v8_handle slots; // on the JavaScript stack, where the collector keeps them current
    int count;       // of arguments
};

// Starts the definition of the wrapper, which gets `call`. builtins.S has an entry for each.
#define WRAP_BUILTIN(name)                                                                         \
    void *original_##name;                                                                         \
    void enter_##name(void);                                                                       \
    NODE_BINDING(name, enter_##name, original_##name);                                             \
    static v8_object wrap_##name(struct builtin_call call);                                        \
    v8_object run_##name(int length, v8_object *last, struct isolate *isolate)                     \
    {                                                                                              \
        HANDLE_SCOPE(isolate);                                                                     \
        return wrap_##name(builtin_call_of(length, last, isolate));                                \
    }                                                                                              \
    static v8_object wrap_##name(struct builtin_call call)

extern THREAD_LOCAL bool calling_original;

void builtins_prepare(void); // before any JavaScript runs

struct builtin_call builtin_call_of(int length, v8_object *last, struct isolate *isolate);
v8_handle builtin_receiver(struct builtin_call call);
v8_handle builtin_argument(struct builtin_call call, int index);

// Calls the original builtin. Gives v8_thrown() if that threw.
v8_object builtin_call_original(struct builtin_call call);
