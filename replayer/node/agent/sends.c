#include "replayer/node/agent/sends.h"

#include "recorder/node/agent/serializer.h"
#include "replayer/agent/sends.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/log_calls.h"

#include <stdlib.h>
#include <sys/param.h>

enum { LONGEST_DATA = 256 << 20, MOST_ARGUMENTS = 3 };

NODE_FUNCTION(bool, is_typed_array, v8_handle);
NODE_FUNCTION(size_t, typed_array_length, v8_handle);
NODE_FUNCTION(size_t, copy_view, v8_handle, void *, size_t);

static int rank_of_value(v8_handle value)
{
    char *data = NULL;
    size_t size = 0;
    if (value && is_string(*value)) {
        data = v8_copy_text(v8_current_isolate(), value, LONGEST_DATA);
        size = strlen(data);
    } else if (value && is_typed_array(value) && typed_array_length(value) <= LONGEST_DATA) {
        data = malloc(typed_array_length(value) + 1);
        size = data ? copy_view(value, data, typed_array_length(value)) : 0;
    }
    int rank = sends_rank_of(data, size);
    free(data);
    return rank;
}

// The data may be among the options of a request, or of a child process.
static int rank_of_argument(v8_handle argument)
{
    static const char *const options[] = {"body", "path", "input"};
    int rank = rank_of_value(argument);
    for (size_t i = 0; i < COUNT_OF(options) && js_is_object(argument); i++) {
        int inner = rank_of_value(js_get(argument, options[i]));
        rank = MIN(rank, inner);
    }
    return rank;
}

struct users_frame {
    int depth; // from the top, which is 0
    bool is_found;
};

static bool look_for_user(struct call_frame call, void *context)
{
    struct users_frame *frame = context;
    frame->is_found = owner_of_function(call.shared_info) == OWNER_USER;
    frame->depth += !frame->is_found;
    return !frame->is_found;
}

static struct users_frame find_users_frame(void)
{
    struct users_frame frame = {0};
    frames_walk(v8_current_isolate(), 0, look_for_user, &frame);
    return frame;
}

static void report(struct send_head head)
{
    head.thread = self.id;
    respond(RESPONSE_SEND, &head, sizeof head);
}

static struct send_head head_here(int rank, enum send_medium medium)
{
    struct log_call_head here = log_calls_count_hit();
    struct send_head head = {
        .event = here.event, .part_count = COUNT_OF(here.parts), .rank = rank, .medium = medium};
    memcpy(head.parts, here.parts, sizeof head.parts);
    return head;
}

static void note_call(struct probed_call call, int first_argument)
{
    int rank = NOT_SOUGHT;
    for (int i = first_argument; i < MOST_ARGUMENTS; i++) {
        int found = rank_of_argument(call_argument(call, i));
        rank = MIN(rank, found);
    }
    bool is_standard = log_calls_is_standard_stream(call_receiver(call));
    struct send_head head = head_here(rank, is_standard ? SEND_TO_CONSOLE : SEND_TO_STREAM);
    struct users_frame frame = rank == NOT_SOUGHT ? (struct users_frame){0} : find_users_frame();
    if (frame.is_found && sends_take_call(frame.depth == 1))
        report(head);
}

static void on_send(struct probed_call call)
{
    note_call(call, 0);
}

static void on_send_to_file(struct probed_call call)
{
    note_call(call, 1);
}

static void on_message(uint8_t *bytes, size_t size)
{
    if (!on_tape())
        return;
    HANDLE_SCOPE(v8_current_isolate());
    outside_enter();
    int rank = sends_rank_of(bytes, size);
    if (rank != NOT_SOUGHT && find_users_frame().is_found)
        report(head_here(rank, SEND_TO_THREAD));
    outside_leave();
}

// This is how a message to another process shows, whose argument is an object.
static void on_write(int rank, uint64_t event)
{
    if (!v8_current_isolate())
        return;
    HANDLE_SCOPE(v8_current_isolate());
    outside_enter();
    if (find_users_frame().is_found)
        report((struct send_head){.event = event, .rank = rank, .medium = SEND_TO_STREAM});
    outside_leave();
}

const struct probe send_probes[] = {
    {.script = WRITABLE_SCRIPT, .function = "write", .handle = on_send},
    {.script = WRITABLE_SCRIPT, .function = "end", .handle = on_send},
    {.script = HTTP_OUTGOING_SCRIPT, .function = "write", .handle = on_send},
    {.script = HTTP_OUTGOING_SCRIPT, .function = "end", .handle = on_send},
    {.script = HTTP_CLIENT_SCRIPT, .function = "ClientRequest", .handle = on_send},
    {.script = EARLY_FETCH_SCRIPT, .function = "fetch", .handle = on_send},
    {.script = FETCH_SCRIPT, .function = "fetch", .handle = on_send},
    {.script = DGRAM_SCRIPT, .function = "send", .handle = on_send},
    {.script = ZLIB_SCRIPT, .function = "zlibBuffer", .handle = on_send},
    {.script = ZLIB_SCRIPT, .function = "zlibBufferSync", .handle = on_send},
    {.script = FS_SCRIPT, .function = "write", .handle = on_send_to_file},
    {.script = FS_SCRIPT, .function = "writeFile", .handle = on_send_to_file},
    {.script = FS_PROMISES_SCRIPT, .function = "write", .handle = on_send_to_file},
    {.script = FS_PROMISES_SCRIPT, .function = "writeFile", .handle = on_send_to_file},
    {0},
};

void node_sends_start(void)
{
    sends_start(image_at(image->sought.offset), on_write);
    serializer_on_message = on_message;
}
