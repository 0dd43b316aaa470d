#include "recorder/node/agent/frames.h"

#include <stdlib.h>

// More than V8's StackFrameIterator needs.
enum { ITERATOR_WORDS = 1024 };

// Words in V8's StackFrame.
enum { FRAME_SP = 3, FRAME_FP = 4 };

struct handle_vector {
    v8_handle *begin, *end, *limit;
};

NODE_FUNCTION(void, frames_begin, void *, struct isolate *);
NODE_FUNCTION(void, frames_advance, void *);
NODE_FUNCTION(void, frame_functions, void *, struct handle_vector *);
NODE_FUNCTION(void, summarize_frame, void *, void *, int);
NODE_FUNCTION(int, function_start, v8_handle);
NODE_FUNCTION(int, function_end, v8_handle);

// The iterator starts at the frame through which we were called, which is not JavaScript.
static void *next_frame(void **iterator)
{
    void **frame = iterator + layout.iterator_frame / sizeof *iterator;
    if (*frame)
        frames_advance(iterator);
    return *frame;
}

void frames_walk(struct isolate *isolate, int skipped, frame_visitor *visit, void *context)
{
    void *iterator[ITERATOR_WORDS];
    struct handle_vector functions = {0};
    bool more = true, is_in_builtin = false;
    frames_begin(iterator, isolate);
    while (skipped--)
        next_frame(iterator);
    for (void *frame; more && (frame = next_frame(iterator)); functions.end = functions.begin) {
        frame_functions(frame, &functions);
        for (int i = (int)(functions.end - functions.begin); more && i--;) {
            struct call_frame call = {.frame = frame,
                                      .inlined = i,
                                      .shared_info = functions.begin[i],
                                      .is_in_builtin = is_in_builtin};
            is_in_builtin = !is_script_function(call.shared_info);
            more = is_in_builtin || visit(call, context);
        }
    }
    free(functions.begin);
}

v8_handle frames_top(struct isolate *isolate)
{
    void *iterator[ITERATOR_WORDS];
    frames_begin(iterator, isolate);
    return frame_pointer((struct call_frame){.frame = next_frame(iterator)});
}

v8_handle frame_pointer(struct call_frame call)
{
    return ((v8_handle *)call.frame)[FRAME_FP];
}

v8_handle stack_pointer(struct call_frame call)
{
    return ((v8_handle *)call.frame)[FRAME_SP];
}

void summarize_call(void *summary[SUMMARY_WORDS], struct call_frame call)
{
    summarize_frame(summary, call.frame, call.inlined);
}

bool is_script_function(v8_handle shared_info)
{
    return function_end(shared_info) > 0;
}

struct function_id id_of_function(v8_handle shared_info)
{
    return (struct function_id){function_start(shared_info), function_end(shared_info)};
}

// V8's FunctionKind is in the flags of a SharedFunctionInfo.
enum function_kind kind_of_function(v8_handle shared_info)
{
    enum { KIND_BITS = 0x1f, FLAGS_AFTER_PARAMETER_COUNT = 6 };
    switch (*(uint32_t *)field_of(*shared_info,
                                  layout.shared_parameter_count + FLAGS_AFTER_PARAMETER_COUNT) &
            KIND_BITS) {
    case 1 ... 2:
        return KIND_MODULE;
    case 4 ... 5:
        return KIND_DEFAULT_CONSTRUCTOR;
    case 11 ... 12:
        return KIND_ARROW;
    case 16 ... 21:
        return KIND_GENERATOR;
    default:
        return KIND_OTHER;
    }
}
