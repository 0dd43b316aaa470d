// One replay of a thread from its start, which reports on the functions that are chosen for it. It
// needs no timeline.
#pragma once

#include "replayer/node/queries/thread.h"

struct traced_function {
    struct function_info generated; // where it is in the code that ran
    struct code *code;
    struct source_spot original;
    char *name;       // with its class, if it has one
    size_t bare_name; // the offset at which the name itself starts
};

struct tracer {
    const struct js_thread *thread;

    // This is asked about each function at its first call. It gets the observer's context.
    bool (*choose)(void *context, const struct traced_function *function);
    struct observer observer; // gets all responses but those about scripts and functions

    struct scripts scripts;
    struct image image;
    struct replica *replica;
    struct message next_request;
    const void *next_data;                   // of that request
    ARRAY(struct traced_function) functions; // that were chosen
    bool is_over;
};

// The caller fills in the first three fields, and closes the tracer even after a failure.
bool tracer_start(struct tracer *tracer, enum node_request_type request, struct error *error);
void tracer_close(struct tracer *tracer);

// Runs the replay a little further, unless it is over.
bool tracer_advance(struct tracer *tracer, struct error *error);

// Gives the chosen function with that number, from 1, or NULL.
const struct traced_function *tracer_function(const struct tracer *tracer, uint64_t number);
