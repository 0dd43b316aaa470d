// An assertion may only promise to check something, as those about HTTP responses do. This finds
// its verdict in a flow that goes on up to the failure with that message. `operation` is 0 if no
// error with the message was made.
#pragma once

#include "server/why/subject.h"

struct subject verdict_find(const struct graph *graph, const char *message);
