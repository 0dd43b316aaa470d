// Indexes a flow, so that one can go from an operation to the earlier ones that it depends on.
//
// Building takes a few passes over the flow, and about 24 bytes for each operation. Wherever an
// operation is given or taken, 0 stands for none. A frame is known by its FLOW_ENTER.
#pragma once

#include "replayer/flow/flow.h"

// Some operations, in the order in which they ran.
struct operations {
    const uint32_t *items;
    size_t count;
};

// Lists of operations that share one array. List n begins at `starts[n]`.
struct operation_lists {
    uint32_t *starts, *items;
};

struct graph {
    const struct flow *flow;
    const struct flow_operation *operations; // the flow's

    // These are by operation.
    uint32_t *control;       // the branch or the catch that let it run, or else its frame
    uint32_t *last_branch;   // the latest of those two kinds before it, in its frame
    uint32_t *last_write;    // for a read or a write, the write of that member before it
    uint32_t *skipper;       // for a read, the last branch that skipped a write of that name
    uint32_t *last_in_frame; // for a frame

    uint32_t *births;  // by object: the first operation that has it as its value
    uint32_t *rejoins; // by site: where the arms of a branch meet again, or 0 if not yet known

    struct operation_lists changes;   // by object: its writes, and the results that changed it
    struct operation_lists calls_on;  // by object: the results of untraced calls of its methods
    struct operation_lists handovers; // by function: the user's calls that had it as an argument
    struct operation_lists callees;   // by call: the frames that it entered
};

// The flow must outlive the graph.
void graph_build(struct graph *graph, const struct flow *flow);
void graph_free(struct graph *graph);

bool graph_is_users(const struct graph *graph, uint32_t operation);
const char *graph_name(const struct graph *graph, uint32_t operation); // or ""
const char *graph_text(const struct graph *graph, uint32_t operation); // that is its value, or ""
uint32_t graph_object(const struct graph *graph, uint32_t operation);  // that is its value, or 0
bool graph_is_function(const struct graph *graph, uint32_t operation); // its value
bool graph_same_value(const struct graph *graph, uint32_t a, uint32_t b);
bool graph_same_member(const struct graph *graph, uint32_t a, uint32_t b); // of any holders

// A frame's own FLOW_ENTER counts as being in it.
uint32_t graph_frame(const struct graph *graph, uint32_t operation);
uint32_t graph_caller(const struct graph *graph, uint32_t frame); // its frame, or 0
bool graph_is_under(const struct graph *graph, uint32_t operation, uint32_t frame);

// Gives the operation itself if it is the user's, and else the user's call that it ran in.
uint32_t graph_users_operation(const struct graph *graph, uint32_t operation);

struct operations graph_changes(const struct graph *graph, uint32_t object, uint32_t before);
struct operations graph_calls_on(const struct graph *graph, uint32_t object, uint32_t before);
struct operations graph_handovers(const struct graph *graph, uint32_t function, uint32_t before);
struct operations graph_callees(const struct graph *graph, uint32_t call);
const char *graph_callee_name(const struct graph *graph, uint32_t call); // traced or not; or ""
bool graph_calls_require(const struct graph *graph, uint32_t call);

// Gives the mock in a call such as `verify(mock).send(text)`, or 0.
uint32_t graph_verified_mock(const struct graph *graph, uint32_t call);
