// Reports that a breakpoint's condition has thrown, once in each process.
#pragma once

#include "replayer/node/agent/debugger.h"

// Each takes the condition's text, which ends with BREAKPOINT_MARK if it is worth reporting.
bool failure_is_news(v8_handle condition);
void failure_report(v8_handle condition, v8_handle thrown);

// A copy's report does not reach its original's memory, so the original calls this.
void failure_note_reported(v8_handle condition);

// Evaluates the condition again in the top frame, and reports what it throws. It is for a copy.
void failure_find_and_report(v8_handle condition);
