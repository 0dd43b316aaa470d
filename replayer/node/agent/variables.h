// Where the variables of a frame are kept.
#pragma once

#include "replayer/node/agent/debugger.h"

// Its offset is 0 unless it is in the frame itself. This spoils the variable, wherever it is.
struct local find_local(struct call_frame call, v8_handle name);

// One that is not in the frame.
struct variable {
    v8_handle holder; // a context or a module's cell, or else an object; or NULL if there is none
    size_t offset;    // in the holder; or 0 for an object, whose property it is
};

v8_handle context_of(struct call_frame call);
struct variable find_variable(v8_handle context, v8_handle name);
