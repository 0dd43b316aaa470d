// Finds where V8 keeps a frame's variables.
#pragma once

#include "replayer/node/agent/debugger.h"

// Finds a variable's slot in the frame. The offset is 0 if it is kept elsewhere. This overwrites
// the variable, so call it only in a process that will be thrown away.
struct local find_local(struct call_frame call, v8_handle name);

// A variable that is not in the frame.
struct variable {
    v8_handle holder; // a context or a module's cell, or else an object; or NULL if there is none
    size_t offset;    // in the holder; or 0 for an object, whose property it is
};

v8_handle context_of(struct call_frame call);
struct variable find_variable(v8_handle context, v8_handle name);

// Gives NULL for a variable that is missing, yet to be initialised, or an object's property.
v8_handle read_variable(struct variable variable);
