// One replay of a strand from its start, which follows the functions that are chosen for it.
#pragma once

#include "server/queries/target.h"

struct function {
    struct introduction where; // in the code that ran
    struct code *code;
    struct source_spot place;
    char *name;       // with its class, if it has one
    size_t bare_name; // where the name itself starts
};

struct tracker {
    struct strand *strand;
    bool (*choose)(void *context, const struct function *function);
    struct observer observer; // hears all but scripts and functions; its context is for both

    struct image image;
    struct replica *replica;
    struct message next_order;
    ARRAY(struct function) functions; // those that are followed
    bool over;
};

// Fill in the first three fields. It is to be closed whatever this gives.
bool tracker_start(struct tracker *tracker, enum node_request_type order, struct error *error);
void tracker_close(struct tracker *tracker);

// Runs it a little further, unless it is over.
bool tracker_advance(struct tracker *tracker, struct error *error);

// NULL if there is none.
const struct function *tracker_function(const struct tracker *tracker, uint64_t number);
