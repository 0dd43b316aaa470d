// Prints a flow with one line for each operation, for those who work on a runtime's tracing.
#pragma once

#include "replayer/flow/flow.h"

#include <stdio.h>

void flow_dump(const struct flow *flow, FILE *file);
