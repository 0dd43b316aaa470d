// Leads from the command's output to the code that logged it, and from a test to its output. The
// first question about a process may take a replay of it, which a client can interrupt.
#pragma once

#include "replayer/output/origins.h"
#include "replayer/output/test_output.h"
#include "server/debugger/debugger.h"

// It checks the move too, so that a frontend can answer between these two.
bool debugger_find_origin(struct debugger *debugger, struct line_id line, struct origin *origin,
                          struct error *error);
void debugger_go_to_origin(struct debugger *debugger, const struct origin *origin);

bool debugger_find_test_output(struct debugger *debugger, struct point start,
                               struct test_output *output, struct error *error);
