// Walks the JavaScript stack, in either agent.
#pragma once

#include "recorder/function_id.h"
#include "recorder/node/agent/v8.h"
#include "recorder/node/versions/v8_frames.h"

struct call_frame {
    void *frame; // V8's, which holds several calls if it is optimised
    int inlined;
    v8_handle shared_info;
    bool is_in_builtin; // it has called a builtin, which is still on the stack
};

// Visits the calls on the stack, innermost first, until `visit` gives false. It first skips
// `skipped` of V8's frames, and it leaves out builtins. A frame is valid only during its visit.
typedef bool frame_visitor(struct call_frame call, void *context);
void frames_walk(struct isolate *isolate, int skipped, frame_visitor *visit, void *context);

// The pointer of the innermost frame, which may be a builtin's.
v8_handle frames_top(struct isolate *isolate);

v8_handle frame_pointer(struct call_frame call);
v8_handle stack_pointer(struct call_frame call);
void summarize_call(void *summary[SUMMARY_WORDS], struct call_frame call);

// Gives the SharedFunctionInfo of a frame's function. It is valid until the next allocation.
static inline v8_handle shared_info_in(v8_handle frame)
{
    return field_of(frame[FUNCTION_SLOT], layout.function_shared);
}

bool is_script_function(v8_handle shared_info); // and not a builtin or an empty script
struct function_id id_of_function(v8_handle shared_info);

enum function_kind {
    KIND_OTHER,
    KIND_MODULE,
    KIND_DEFAULT_CONSTRUCTOR,
    KIND_ARROW,
    KIND_GENERATOR
};

enum function_kind kind_of_function(v8_handle shared_info);
