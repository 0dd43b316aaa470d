// All threads of a JVM at one point: their frames, what they wait for, and their deadlocks.
#pragma once

#include "replayer/jvm/search/history.h"

struct jvm_variable {
    char *name, *value;
};

struct jvm_frame {
    char *function, *source;
    int line;
    ARRAY(struct jvm_variable) variables;
};

// A native method has no line, so its caller shows better where the thread is.
static inline bool jvm_frame_is_native(const struct jvm_frame *frame, const struct jvm_frame *top)
{
    return frame == top && frame->line <= 0;
}

struct jvm_holder {
    int thread; // or 0 if it is not among them
    char *name;
    bool has_ended;
};

struct jvm_thread {
    int number;
    char *name, *state;
    struct jvm_thread_status status;
    char *awaited;                    // an object, or the name of a system call; or ""
    ARRAY(struct jvm_holder) holders; // of what it awaits, or the thread that it joins
    text_list holds;
    ARRAY(struct jvm_frame) frames;
    int deadlock; // the number of the deadlock that it is in, from 1; or 0
};

struct jvm_stacks {
    ARRAY(struct jvm_thread) threads;
    int deadlocks;
    int unlisted;           // virtual threads, for which there was no room
    struct jvm_hit running; // the innermost frame of the thread that ran last
};

// The copy cannot run afterwards. Free the stacks even if this fails.
bool jvm_stacks_read(struct replica *copy, enum stack_detail detail, struct jvm_stacks *stacks,
                     struct error *error);
void jvm_stacks_free(struct jvm_stacks *stacks);

struct jvm_thread *jvm_stacks_find(const struct jvm_stacks *stacks, int number); // or NULL

// These give a text to be freed. The first is as in `on X, which is held by "main"`, or NULL
// if the thread waits for nothing that has a name. The second is in the words of jstack.
char *jvm_describe_wait(const struct jvm_thread *thread);
char *jvm_describe_deadlock(const struct jvm_stacks *stacks, int deadlock);
