// Makes the chain for a failure or a value. docs/architecture.md, "Why", has the whole method.
#pragma once

#include "server/why/chain.h"

// The request's scope is the selected thread, and its `tests` are open. The expression may be NULL.
// The caller frees the chain even after a failure.
bool explain(struct query_request *request, const struct selected_point *selected,
             const char *expression, struct chain *chain, struct error *error);
