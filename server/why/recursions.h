// Says in which recursion a stack has overflowed.
#pragma once

#include "server/why/chain.h"

// If the failure at that point is such an overflow, this begins the chain's summary with it.
bool recursions_explain(struct query_request *request, const struct selected_point *selected,
                        struct chain *chain, struct error *error);
