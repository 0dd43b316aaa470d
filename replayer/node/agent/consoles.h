// Finds the consoles that take the place of Node's own, as a test runner's does, and probes the
// methods of their classes. Any object counts that is a context's global `console` while a script
// is loaded there. That comes at the same moment in every replay process.
#pragma once

#include "recorder/node/agent/tests/probes.h"

// The first kind of method prints its arguments. The others make their text themselves.
enum console_methods { PRINTING_METHODS, ALL_METHODS };

bool console_method_prints(const char *method);

// From now on, `handle` gets this thread's calls of those methods, whatever their receiver.
void consoles_watch(enum console_methods methods, probe_handler *handle);

// Call this as a script is loaded.
void consoles_look(void);

// Says whether a probed call is on such a console, and is not made by another of its methods.
bool console_call_is_outermost(struct probed_call call);

// Gives the name of the printing method that was called.
const char *console_call_method(struct probed_call call);

// Says whether a method of such a console is on the stack.
bool console_call_is_under_way(void);
