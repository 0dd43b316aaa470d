// libuv's signal handler, which runs outside, writes the address of a handle into a pipe and counts
// the signal in that handle. The loop's side of both is recorded here.
#include "recorder/node/agent/hooks.h"
#include "recorder/node/versions/bundled.h"
#include "recorder/syscalls/calls.h"

// Finds a signal handle and its index among the loop's. It looks for `handle`, or for `*index` if
// that is NULL.
static char *find_handle(char *loop, const char *handle, int64_t *index)
{
    struct uv_link *head = (struct uv_link *)(loop + LOOP_HANDLES);
    int64_t place = 0;
    for (struct uv_link *link = head->next; link != head; link = link->next) {
        char *candidate = (char *)link - HANDLE_LINK;
        if (*(int *)(candidate + HANDLE_TYPE) != HANDLE_TYPE_SIGNAL)
            continue;
        if (handle ? candidate == handle : place == *index) {
            *index = place;
            return candidate;
        }
        place++;
    }
    tape_abandon("a signal came for a handle that its event loop does not have");
    return NULL;
}

static void translate_handles(void *loop, void *bytes, size_t size)
{
    struct signal_message *messages = bytes;
    for (size_t i = 0; i < size / sizeof *messages; i++) {
        int64_t index = 0;
        if (!replaying)
            find_handle(loop, messages[i].handle, &index);
        index = tape_integer(index);
        if (replaying)
            messages[i].handle = find_handle(loop, NULL, &index);
    }
}

NODE_HOOK(void, uv_signal_event, char *loop, void *watcher, unsigned events)
{
    struct pointer_pipe outer = pointer_pipe;
    pointer_pipe = (struct pointer_pipe){.descriptor = *(int *)(loop + LOOP_SIGNAL_PIPE),
                                         .translate = translate_handles,
                                         .context = loop};
    real_uv_signal_event(loop, watcher, events);
    pointer_pipe = outer;
}

// The count is final now, and the handle stays open until that many signals have been read.
NODE_HOOK(void, uv_signal_close, char *handle)
{
    real_uv_signal_close(handle);
    if (!on_tape())
        return;
    unsigned *caught = (unsigned *)(handle + HANDLE_SIGNALS_CAUGHT);
    tape_begin(EVENT_SIGNALS);
    *caught = (unsigned)tape_integer(*caught);
    tape_end();
}
