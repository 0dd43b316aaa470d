// Runs work in child processes, so that it cannot block or crash the library. Each child is a fork
// that has none of the server's descriptors, and dies with it. Its stdout and stderr are collected.
#pragma once

#include "server/library/state.h"

struct child;

struct child_job {
    void (*work)(void *context); // runs in the child, which then exits
    void *context;
    int seconds; // the time after which the child is killed; or 0

    int stdout_file; // a descriptor that gets its stdout instead, which stays the caller's; or 0

    // It is given the last megabyte of the output, and the signal that ended the child, or 0. The
    // child is freed afterwards.
    void (*on_end)(void *context, const char *output, int signal);
};

struct child *child_start(struct library *library, struct child_job job, struct error *error);

// Kills the child. Its on_end is not called.
void child_abandon(struct child *child);

int child_on_event(struct lws *pipe, enum lws_callback_reasons reason, void *user, void *data,
                   size_t size);
