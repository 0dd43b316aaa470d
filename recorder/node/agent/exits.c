// Notes who called process.exit, so that it can be told without a replay.
#include "recorder/node/agent/v8.h"

#include <string.h>

enum { FRAMES_SEARCHED = 16, NAME_SIZE = 4096 };

NODE_FUNCTION(v8_handle, capture_stack, struct isolate *, int, int);
NODE_FUNCTION(int, stack_size, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame, v8_handle, struct isolate *, unsigned);
NODE_FUNCTION(v8_handle, stack_frame_script, v8_handle);
NODE_FUNCTION(struct text_location, stack_frame_location, v8_handle);

// Gives the line, from 1. Libraries wrap process.exit, so the user's own frame is preferred.
static int find_caller(char script[NAME_SIZE])
{
    struct isolate *isolate = v8_current_isolate();
    HANDLE_SCOPE(isolate);
    v8_handle stack = capture_stack(isolate, FRAMES_SEARCHED, STACK_DETAILED);
    int line = 0;
    for (int i = 0; i < stack_size(stack); i++) {
        char name[NAME_SIZE];
        v8_handle frame = stack_frame(stack, isolate, (unsigned)i);
        v8_text(isolate, stack_frame_script(frame), name, NAME_SIZE);
        bool in_library = strstr(name, "/node_modules/");
        if (!*name || !strncmp(name, "node:", strlen("node:")) || (line && in_library))
            continue;
        memcpy(script, name, NAME_SIZE);
        line = stack_frame_location(frame).line + 1;
        if (!in_library)
            break;
    }
    return line;
}

NODE_HOOK(void, really_exit, const struct callback_info *info)
{
    if (on_tape()) {
        char script[NAME_SIZE] = "";
        int line = replaying ? 0 : OUTSIDE(find_caller(script));
        tape_begin(EVENT_EXIT);
        tape_text(script);
        tape_integer(line);
        tape_end();
    }
    real_really_exit(info);
}
