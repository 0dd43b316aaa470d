// The C++ types through which a session with V8's inspector talks.
#pragma once

#include "recorder/node/agent/v8.h"

struct string_view {
    bool is_8_bit;
    size_t length;
    const void *characters;
};

struct string_buffer {
    const struct string_buffer_methods {
        void (*destructors[2])(void);
        struct string_view (*string)(struct string_buffer *);
    } * methods;
};

// v8_inspector::V8Inspector::Channel. A unique_ptr comes by address, and its caller frees it.
struct channel_methods {
    void (*destructors[2])(void);
    void (*respond)(void *, int, struct string_buffer **);
    void (*notify)(void *, struct string_buffer **);
    void (*flush)(void);
};

// Set while a session's request is with one of V8's profilers.
extern THREAD_LOCAL bool asking_profiler;

// The v8::sampler::Sampler of the profiler that was started last.
extern void *last_sampler;

// In a replay: how many pauses this thread's own sessions have been told of.
extern THREAD_LOCAL unsigned program_pauses;

// Whether one of this thread's own sessions has turned the debugger on.
bool program_debugs_itself(void);
