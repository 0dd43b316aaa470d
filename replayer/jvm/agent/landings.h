// A way of a conditional branch *lands* at the first bytecode that does any of the program's work,
// or that starts a line.
//
// JaCoCo puts a probe and a jump on some ways, for which it turns the condition round, and --chaos
// adds ticks. A landing is the same with and without those, so such runs can be compared.
#pragma once

#include "replayer/jvm/agent/debugger.h"

struct landings {
    const struct method_info *info;
    const uint8_t *code;
    size_t size;
    int probes; // the slot of JaCoCo's array, or -1
};

// `first_line` is where the method's own code starts.
struct landings landings_of(jmethodID method, const uint8_t *code, size_t size, size_t first_line);

// Gives the landing of the way that goes to `at`.
size_t landings_find(const struct landings *landings, size_t at);
