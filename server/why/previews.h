// Shows the values of a flow's operations. Each text is to be freed.
#pragma once

#include "server/why/graph.h"

// Gives a short text on one line, such as `"abc"`, `12` or `an Array`; or NULL if there is no
// value.
char *preview_value(const struct graph *graph, uint32_t operation);

// Gives a string without quotes, or a number or a boolean. For an object it gives NULL.
char *preview_plain(const struct graph *graph, uint32_t operation);
