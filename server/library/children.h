// Work that the library gives to processes of its own. Each is a fork that has none of the server's
// descriptors, and dies with it. What it writes to stdout and stderr is collected.
#pragma once

#include "server/library/state.h"

struct child;

struct job {
    void (*work)(void *context); // in the child, which then exits
    void *context;
    int seconds; // after which it is killed; or 0

    int stdout_file; // a descriptor that gets its stdout instead, which stays the caller's; or 0

    // It is given the last megabyte of the output, and the signal that ended the child, or 0. The
    // child is freed afterwards.
    void (*on_end)(void *context, const char *output, int signal);
};

struct child *child_start(struct library *library, struct job job, struct error *error);

// Kills it. No more is heard of it.
void child_abandon(struct child *child);

int child_on_event(struct lws *pipe, enum lws_callback_reasons reason, void *user, void *data,
                   size_t size);
