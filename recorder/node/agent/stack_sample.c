// Samples the JavaScript stack from a signal handler. It follows the frame pointers, since V8's own
// iterator aborts at a frame that it does not understand.
#include "recorder/node/agent/endings.h"
#include "recorder/node/agent/frames.h"
#include "recorder/node/agent/stack_limit.h"
#include "recorder/syscalls/signals.h"

// Node's event loop calls JavaScript from a little above the base of the stack.
enum { ABOVE_BASE = 64 << 10 };

// No heap lies as low as this, and no call has as many arguments.
enum { SMALL_NUMBER = 1 << 20 };

NODE_FUNCTION(bool, is_function, v8_handle);

struct sampling {
    uintptr_t frame;
    size_t frames_left;
    struct function_id *functions;
    size_t count, room;
};

static bool may_be_object(v8_object word)
{
    return word % sizeof word == HEAP_OBJECT_TAG && word > SMALL_NUMBER;
}

static bool is_javascript_frame(v8_handle frame)
{
    return may_be_object(frame[CONTEXT_SLOT]) && may_be_object(frame[FUNCTION_SLOT]) &&
           frame[ARGUMENT_COUNT_SLOT] - 1 < SMALL_NUMBER && is_function(&frame[FUNCTION_SLOT]) &&
           is_script_function(shared_info_in(frame));
}

static void add_function(struct sampling *sampling, struct function_id function)
{
    for (size_t i = 0; i < sampling->count; i++)
        if (same_function(sampling->functions[i], function))
            return;
    sampling->functions[sampling->count++] = function;
}

static void follow_frames(void *context)
{
    struct sampling *sampling = context;
    uintptr_t below = 0, top = stack_limit_base() + ABOVE_BASE;
    for (uintptr_t frame = sampling->frame;
         frame > below && frame < top && frame % sizeof frame == 0 && sampling->frames_left-- &&
         sampling->count < sampling->room;
         frame = *(uintptr_t *)frame) {
        if (is_javascript_frame((v8_handle)frame))
            add_function(sampling, id_of_function(shared_info_in((v8_handle)frame)));
        below = frame;
    }
}

size_t stack_sample(uintptr_t frame, size_t most_frames, struct function_id *functions, size_t room)
{
    struct sampling sampling = {
        .frame = frame, .frames_left = most_frames, .functions = functions, .room = room};
    if (stack_limit_base() && frame > SMALL_NUMBER)
        signals_guard(follow_frames, &sampling);
    return sampling.count;
}
