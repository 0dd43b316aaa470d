// How a query uses the debugger. Nobody watches it, so it plans nothing ahead.
#pragma once

#include "replayer/queries/debugger_calls.h"
#include "server/debugger/debugger.h"

// Gives a debugger that has been started, and has no present yet. The caller frees it.
struct debugger *query_debugger_open(const struct query_scope *scope, const struct process *process,
                                     int thread, struct error *error);

// Goes to "start", "end" or a point, which must be in the debugger's own thread.
bool query_debugger_go_to(const struct query_scope *scope, struct debugger *debugger,
                          const char *at, struct error *error);

// Does the same for a debugger that is `at` that place already. It gets a new copy of the process.
bool query_debugger_renew(const struct query_scope *scope, struct debugger *debugger,
                          const char *at, struct error *error);

// Tells the user if the first pass has ended before the tape did.
void query_debugger_note_early_end(const struct query_scope *scope,
                                   const struct debugger *debugger);

extern const struct debugger_calls query_debugger_calls;
