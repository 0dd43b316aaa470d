// Finds the promises that were pending at some time, and the user's statements that made them.
#pragma once

#include "replayer/node/search/cursor.h"

// An edge's numbers count from 1, and are in range.
struct promise_graph {
    ARRAY(struct pending_promise) promises; // in the order in which they were made
    ARRAY(struct promise_edge) edges;
    uint64_t block; // that the graph is of
};

// Replays from the start up to the thread's first event after `event`, or else up to its end. The
// graph is to be freed even after a failure.
bool pending_find(struct cursor *cursor, uint64_t event, struct promise_graph *graph,
                  struct error *error);
void pending_free(struct promise_graph *graph);

// It has no point if none was found.
struct found_statement {
    struct point point;
    struct cursor_location location;
    uint64_t block;
};

// Finds the statement of the user's that was under way in a call. Without a function, it finds the
// last of any function up to that block.
bool pending_find_statement(struct cursor *cursor, struct users_call call,
                            struct found_statement *found, struct error *error);

// Finds the last statement that the filter accepts, up to the block of a point.
bool pending_find_accepted(struct cursor *cursor, struct point before, struct cursor_filter filter,
                           struct found_statement *found, struct error *error);

// Finds the user's statement that started one of Node's async resources.
bool pending_find_start(struct cursor *cursor, struct task task, struct found_statement *found,
                        struct error *error);
