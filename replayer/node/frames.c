// Reads the JavaScript stack.
#include "replayer/node/debugger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// More than V8's classes need.
enum { ITERATOR_WORDS = 1024, SUMMARY_WORDS = 32 };

enum { BREAK_IN_SLOT = 3, BREAK_AT_RETURN = 5, BREAK_AT_SUSPEND = 6 }; // of DebugBreakType
enum { STACK_FRAMES_SHOWN = 20, STACK_DETAILED = 0x7f, NAME_SIZE = 512 };

struct handle_vector {
    v8_handle *begin, *end, *limit;
};

struct break_location {
    v8_handle code;
    int offset, type, position, generator_register, suspend_id;
};

struct text_location {
    int line, column;
    bool is_empty;
};

NODE_FUNCTION(void, frames_begin, void *, struct isolate *);
NODE_FUNCTION(void, frames_advance, void *);
NODE_FUNCTION(void, frame_functions, void *, struct handle_vector *);
NODE_FUNCTION(int, frame_count, void *);
NODE_FUNCTION(void, summarize_frame, void *, void *);
NODE_FUNCTION(int, summary_offset, void *);
NODE_FUNCTION(int, summary_statement, void *);
NODE_FUNCTION(int, function_start, v8_handle);
NODE_FUNCTION(int, function_end, v8_handle);
NODE_FUNCTION(v8_handle, debug_info_of, void *, v8_handle);
NODE_FUNCTION(struct break_location, break_location, v8_handle, void *);

NODE_FUNCTION(v8_handle, capture_stack, struct isolate *, int, int);
NODE_FUNCTION(int, stack_size, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame, v8_handle, struct isolate *, unsigned);
NODE_FUNCTION(v8_handle, stack_frame_function, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame_script, v8_handle);
NODE_FUNCTION(struct text_location, stack_frame_location, v8_handle);
NODE_FUNCTION(v8_handle, script_name, v8_handle);

// The iterator starts at the frame through which we were called, which is not JavaScript.
static void *next_frame(void **iterator)
{
    void **frame = iterator + layout.iterator_frame / sizeof *iterator;
    if (*frame)
        frames_advance(iterator);
    return *frame;
}

void each_function_on_stack(function_visitor *visit, void *context)
{
    void *iterator[ITERATOR_WORDS];
    frames_begin(iterator, debugged);
    for (void *frame; (frame = next_frame(iterator));) {
        struct handle_vector own = {0};
        frame_functions(frame, &own);
        for (v8_handle *function = own.begin; function < own.end; function++)
            visit(*function, context);
        free(own.begin);
    }
}

struct function_id id_of_function(v8_handle shared_info)
{
    return (struct function_id){function_start(shared_info), function_end(shared_info)};
}

uint32_t stack_depth(void)
{
    return (uint32_t)frame_count(debug_of(debugged));
}

// Fills in what the top frame says. It is an interpreted one, since it has break positions.
void describe_position(struct position *position)
{
    HANDLE_SCOPE(debugged);
    void *iterator[ITERATOR_WORDS], *summary[SUMMARY_WORDS];
    frames_begin(iterator, debugged);
    void *frame = next_frame(iterator);
    if (!frame || position->kind == POSITION_THROW)
        return;
    struct handle_vector functions = {0};
    frame_functions(frame, &functions);
    v8_handle function = functions.end[-1];
    free(functions.begin);

    summarize_frame(summary, frame);
    position->function = id_of_function(function);
    position->statement = summary_statement(summary);
    position->instruction = summary_offset(summary);
    position->hidden = is_hidden(function);
    if (position->kind != POSITION_PLAIN)
        return;
    int type = break_location(debug_info_of(debug_of(debugged), function), frame).type;
    position->hidden |= type < BREAK_IN_SLOT; // newer V8 comes to a `debugger` statement twice
    if (type == BREAK_AT_RETURN || type == BREAK_AT_SUSPEND)
        position->kind = type == BREAK_AT_RETURN ? POSITION_RETURN : POSITION_SUSPEND;
}

static const char *text_of(struct isolate *isolate, v8_handle string, char name[NAME_SIZE])
{
    return *v8_text(isolate, string, name, NAME_SIZE) ? name : "<anonymous>";
}

bool is_runtime_script(v8_handle script)
{
    char name[NAME_SIZE];
    v8_text(debugged, script_name(script), name, NAME_SIZE);
    return !*name || strncmp(name, "node:", strlen("node:")) == 0;
}

size_t describe_stack(char *text, size_t room)
{
    struct isolate *isolate = self.in_program ? v8_current_isolate() : NULL;
    if (!isolate)
        return 0;
    HANDLE_SCOPE(isolate);
    v8_handle stack = capture_stack(isolate, STACK_FRAMES_SHOWN, STACK_DETAILED);
    size_t size = 0;
    for (int i = 0; i < stack_size(stack) && size < room; i++) {
        v8_handle frame = stack_frame(stack, isolate, (unsigned)i);
        struct text_location location = stack_frame_location(frame);
        char function[NAME_SIZE], script[NAME_SIZE];
        size += (size_t)snprintf(text + size, room - size, "\n    at %s (%s:%d:%d)",
                                 text_of(isolate, stack_frame_function(frame), function),
                                 text_of(isolate, stack_frame_script(frame), script),
                                 location.line + 1, location.column + 1);
    }
    return size < room ? size : room - 1;
}
