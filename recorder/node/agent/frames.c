#include "recorder/node/agent/frames.h"

#include <stdlib.h>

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
    void *iterator[FRAME_ITERATOR_WORDS];
    struct handle_vector functions = {0};
    bool more = true, is_in_builtin = false;
    frames_begin(iterator, isolate);
    while (skipped--)
        next_frame(iterator);
    for (; more; functions.end = functions.begin) {
        void *frame = next_frame(iterator);
        if (!frame)
            break;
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
    void *iterator[FRAME_ITERATOR_WORDS];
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

enum function_kind kind_of_function(v8_handle shared_info)
{
    switch (*(uint32_t *)field_of(*shared_info,
                                  layout.shared_parameter_count + FLAGS_AFTER_PARAMETER_COUNT) &
            FUNCTION_KIND_MASK) {
    case FIRST_MODULE_KIND ... LAST_MODULE_KIND:
        return KIND_MODULE;
    case FIRST_DEFAULT_CONSTRUCTOR_KIND ... LAST_DEFAULT_CONSTRUCTOR_KIND:
        return KIND_DEFAULT_CONSTRUCTOR;
    case FIRST_ARROW_KIND ... LAST_ARROW_KIND:
        return KIND_ARROW;
    case FIRST_GENERATOR_KIND ... LAST_GENERATOR_KIND:
        return KIND_GENERATOR;
    default:
        return KIND_OTHER;
    }
}
