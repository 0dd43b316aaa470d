// For the queries that ask about an expression in one frame at one point.
#pragma once

#include "server/queries/query.h"

// clang-format off
#define EXPRESSION_PARAMETER(text) \
    {.name = "expression", .help = (text), .is_positional = true, .is_required = true}
#define FRAME_PARAMETER \
    {.name = "frame", .type = PARAMETER_NUMBER, .counts_from_zero = true, .value_name = "N", \
     .help = "in a caller: 0 is the innermost frame, 1 has called that, and so on"}
// clang-format on

// Takes the request's debugger to the point that the arguments select, and finds their "frame"
// there. It refuses a blank "expression" first.
struct target *query_go_to_frame(struct query_request *request, struct frame_id *frame,
                                 struct error *error);
