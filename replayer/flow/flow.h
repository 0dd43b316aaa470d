// A flow as reprise holds it; format.h says what is in one.
//
// A runtime passes flow_take() the responses of the process that traces, calls flow_check(), and
// then sets the functions' scripts. After that check, every index in the flow is in range.
#pragma once

#include "base/memory.h"
#include "replayer/flow/format.h"
#include "replayer/process/protocol.h"
#include "replayer/timeline/point.h"

struct flow_options {
    // The flow ends with the statement that is under way here: when that has completed or thrown,
    // or has left its task, as at an `await`.
    struct point goal;

    // From here on nothing is left out, as far as there is room. It is the start of the goal's
    // test, or no point. Before it the flow needs only the user's own code, and not what is hot in
    // that.
    struct point test_start;

    // If this event is not 0, the flow may go on up to it: an assertion may give its verdict later.
    uint64_t until;

    const char *expression; // in the innermost frame at the goal, as it was written; or NULL
};

struct flow {
    struct buffer tables[FLOW_TABLES];
    bool is_too_large;

    // flow_check() sets these. Each count includes the unused first item.
    const struct flow_operation *operations;
    const struct flow_input *inputs;
    const struct flow_site *sites;
    struct flow_function *functions;
    const struct flow_object *objects;
    const struct flow_stretch *stretches;
    const char *texts;
    uint32_t operation_count, input_count, site_count, function_count, object_count, stretch_count;
    uint32_t text_size;
    struct flow_goal goal;
};

// This is a response_handler for a zeroed flow. It passes over all but RESPONSE_FLOW.
void flow_take(void *flow, struct message response, const void *data);
bool flow_check(struct flow *flow, struct error *error);
void flow_free(struct flow *flow);

struct flow_inputs {
    const struct flow_input *items;
    size_t count;
};

struct flow_inputs flow_inputs_of(const struct flow *flow, uint32_t operation);

// Gives the operation's first input in that role, or 0.
uint32_t flow_input(const struct flow *flow, uint32_t operation, enum flow_role role);

const struct flow_stretch *flow_stretch_of(const struct flow *flow, uint32_t operation);
const struct flow_function *flow_function_of(const struct flow *flow, uint32_t operation);
