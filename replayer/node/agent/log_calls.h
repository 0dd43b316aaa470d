// Reports the log calls of every thread, in a replay TO_LIST_LOGS. Call these only in such a
// replay.
//
// Probes stand on the methods of consoles, and on each function called `write` that turns out to be
// a standard stream's. A console's text is what Node's formatter gives it, or what it then writes.
// Every thread counts blocks, so each call has a point that holds in a debugger too.
#pragma once

#include "recorder/node/agent/v8.h"
#include "replayer/process/protocol.h"

void log_calls_start(void); // on each thread, before its JavaScript
void log_calls_note_script(v8_handle script);
void log_calls_note_break(v8_handle function);
void log_calls_note_event(void);
void log_calls_note_output(void); // the event under way writes to the command's output

// These two serve sends.c. The first gives the point of the innermost frame, and must be called at
// every hit of a probe.
struct log_call_head log_calls_count_hit(void);
bool log_calls_is_standard_stream(v8_handle stream);
