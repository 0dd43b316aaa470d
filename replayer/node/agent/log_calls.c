#include "replayer/node/agent/log_calls.h"

#include "recorder/node/agent/serializer.h"
#include "replayer/agent/dyeing.h"
#include "replayer/node/agent/built_ins.h"
#include "replayer/node/agent/consoles.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/sends.h"
#include "replayer/node/point_parts.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 16 << 20, MOST_FORMATTERS = 8, HITS_COUNTED = 64, SCRIPT_NAME_SIZE = 64 };

NODE_FUNCTION(v8_handle, script_name, v8_handle);
NODE_FUNCTION(void, flood, void *, v8_handle, bool);
NODE_FUNCTION(v8_handle, returned_value, void *);
NODE_FUNCTION(v8_handle, constructor_name, v8_handle);
NODE_FUNCTION(bool, is_typed_array, v8_handle);
NODE_FUNCTION(size_t, typed_array_length, v8_handle);
NODE_FUNCTION(size_t, copy_view, v8_handle, void *, size_t);

static THREAD_LOCAL struct {
    bool has_started;
    uint64_t event_block; // in which its last event came

    v8_handle formatters[MOST_FORMATTERS];
    size_t formatter_count;

    // The latest log call, which may have returned.
    v8_handle frame; // or NULL
    struct function_id function;
    enum sink stream; // that a console's method is meant for
    bool has_written; // so its text is final

    // How often each probe has been hit in one block.
    uint64_t block;
    struct {
        uint32_t fingerprint, count;
    } hits[HITS_COUNTED];
    size_t hit_count;
} thread;

void log_calls_note_event(void)
{
    thread.event_block = current_block();
}

// The stack

static bool find_latest_call(struct call_frame call, void *is_found)
{
    *(bool *)is_found = frame_pointer(call) == thread.frame &&
                        same_function(id_of_function(call.shared_info), thread.function);
    return frame_pointer(call) < thread.frame;
}

static bool call_is_under_way(void)
{
    bool is_found = false;
    if (thread.frame)
        frames_walk(v8_current_isolate(), 0, find_latest_call, &is_found);
    if (!is_found)
        thread.frame = NULL;
    return is_found;
}

struct probe_hit {
    struct position position;
    uint32_t index;
    bool is_nested; // in the latest log call
};

static bool add_frame(struct call_frame call, void *context)
{
    struct position *position = context;
    if (!position->depth++) {
        position->function = id_of_function(call.shared_info);
        position->instruction = instruction_of(call);
    }
    return true;
}

static uint32_t count_hit(uint32_t fingerprint)
{
    if (thread.block != current_block())
        thread.hit_count = 0;
    thread.block = current_block();
    for (size_t i = 0; i < thread.hit_count; i++)
        if (thread.hits[i].fingerprint == fingerprint)
            return ++thread.hits[i].count;
    if (thread.hit_count < HITS_COUNTED) {
        thread.hits[thread.hit_count].fingerprint = fingerprint;
        thread.hits[thread.hit_count++].count = 0;
    }
    return 0;
}

// Every hit of a probe comes here, since a point counts those that are no log calls too.
static struct probe_hit take_hit(struct probed_call call)
{
    if (call.frame >= thread.frame)
        thread.frame = NULL;
    struct probe_hit hit = {.is_nested = call_is_under_way()};
    frames_walk(v8_current_isolate(), 0, add_frame, &hit.position);
    hit.index = count_hit(fingerprint_of(&hit.position));
    return hit;
}

static struct log_call_head head_of(const struct probe_hit *hit)
{
    return (struct log_call_head){.event = tape_last_event(),
                                  .parts = {[BLOCKS] = current_block() - thread.event_block,
                                            [INDEX] = hit->index,
                                            [FINGERPRINT] = fingerprint_of(&hit->position)},
                                  .thread = self.id};
}

struct log_call_head log_calls_count_hit(void)
{
    struct probe_hit hit = take_hit((struct probed_call){0});
    return head_of(&hit);
}

static bool find_users_caller(struct call_frame call, void *is_found)
{
    *(bool *)is_found =
        frame_pointer(call) != thread.frame && owner_of_function(call.shared_info) == OWNER_USER;
    return !*(bool *)is_found;
}

// Reports

static void begin_call(struct probed_call call, const struct probe_hit *hit, bool is_of_console)
{
    thread.frame = call.frame;
    thread.function = hit->position.function;
    thread.stream = SINK_NONE;
    thread.has_written = false;
    bool is_users = false;
    frames_walk(v8_current_isolate(), 0, find_users_caller, &is_users);
    struct log_call_head head = head_of(hit);
    head.is_of_console = is_of_console;
    head.is_users = is_users;
    respond(RESPONSE_LOG_CALL, &head, sizeof head);
}

static void report_text(v8_handle value, enum sink stream)
{
    char *text;
    size_t size;
    if (value && is_string(*value)) {
        text = v8_copy_text(v8_current_isolate(), value, LONGEST_TEXT);
        size = strlen(text);
    } else if (value && is_typed_array(value) && typed_array_length(value) <= LONGEST_TEXT) {
        text = malloc(typed_array_length(value) + 1);
        size = text ? copy_view(value, text, typed_array_length(value)) : 0;
    } else {
        return;
    }
    respond_with((struct message){.type = RESPONSE_LOG_TEXT,
                                  .log_text = {.thread = (uint64_t)self.id, .stream = stream}},
                 text, size);
    free(text);
}

void log_calls_note_output(void)
{
    if (!thread.frame)
        return;
    HANDLE_SCOPE(v8_current_isolate());
    if (OUTSIDE(call_is_under_way()))
        respond_with((struct message){.type = RESPONSE_LOG_OUTPUT,
                                      .log_output = {.thread = (uint64_t)self.id,
                                                     .event = tape_last_event()}},
                     NULL, 0);
}

// Probes

static void on_console_method(struct probed_call call)
{
    struct probe_hit hit = take_hit(call);
    if (hit.is_nested)
        return;
    begin_call(call, &hit, true);
    char whole[PROBE_NAME_SIZE];
    const char *name =
        probe_name_of(v8_local(v8_current_isolate(), *shared_info_in(call.frame)), whole);
    thread.stream = !strcmp(name, "warn") || !strcmp(name, "error") ? SINK_STDERR : SINK_STDOUT;
}

void log_calls_note_break(v8_handle function)
{
    bool is_formatter = false;
    for (size_t i = 0; i < thread.formatter_count; i++)
        is_formatter |= *thread.formatters[i] == *field_of(*function, layout.function_shared);
    if (!is_formatter || !thread.frame || thread.has_written)
        return;
    HANDLE_SCOPE(v8_current_isolate());
    outside_enter();
    if (call_is_under_way())
        report_text(returned_value(debug_of(v8_current_isolate())), thread.stream);
    outside_leave();
}

static enum sink stream_numbered(v8_handle descriptor)
{
    int number = js_integer(descriptor);
    return number == 1 ? SINK_STDOUT : number == 2 ? SINK_STDERR : SINK_NONE;
}

static void note_write(struct probed_call call, const struct probe_hit *hit, v8_handle chunk,
                       enum sink stream)
{
    if (!hit->is_nested)
        begin_call(call, hit, false);
    if (!thread.has_written)
        report_text(chunk, stream ?: thread.stream);
    thread.has_written = true;
}

bool log_calls_is_standard_stream(v8_handle stream)
{
    return js_is_true(js_get(stream, STDIO_PROPERTY)) ||
           (self.id && js_is_object(stream) &&
            js_equals(constructor_name(stream), WORKER_STDIO_CLASS));
}

static void on_stream_write(struct probed_call call)
{
    struct probe_hit hit = take_hit(call);
    v8_handle stream = call_receiver(call);
    if (log_calls_is_standard_stream(stream))
        note_write(call, &hit, call_argument(call, 0), stream_numbered(js_get(stream, "fd")));
}

// A runner may replace the method of a standard stream. Most functions of that name are not for
// one.
static void on_other_write(struct probed_call call)
{
    if (log_calls_is_standard_stream(call_receiver(call)))
        on_stream_write(call);
    else
        probe_remove(call);
}

static void on_descriptor_write(struct probed_call call)
{
    struct probe_hit hit = take_hit(call);
    enum sink stream = stream_numbered(call_argument(call, 0));
    if (stream)
        note_write(call, &hit, call_argument(call, 1), stream);
}

static void on_compile(v8_handle shared_info)
{
    char name[PROBE_NAME_SIZE];
    if (!thread.has_started)
        return;
    HANDLE_SCOPE(v8_current_isolate());
    if (strcmp(probe_name_of(shared_info, name), "write") == 0 &&
        owner_of_function(shared_info) != OWNER_RUNTIME)
        probe_install(shared_info, on_other_write);
}

// A row with no handler is a formatter, which breaks as it returns.
static const struct probe built_in_probes[] = {
    {.script = CONSOLE_SCRIPT, .function = "log", .handle = on_console_method},
    {.script = CONSOLE_SCRIPT, .function = "info", .handle = on_console_method},
    {.script = CONSOLE_SCRIPT, .function = "debug", .handle = on_console_method},
    {.script = CONSOLE_SCRIPT, .function = "warn", .handle = on_console_method},
    {.script = CONSOLE_SCRIPT, .function = "error", .handle = on_console_method},
    {.script = CONSOLE_SCRIPT, .function = "dir", .handle = on_console_method},
    {.script = WRITABLE_SCRIPT, .function = "write", .handle = on_stream_write},
    {.script = FS_SCRIPT, .function = "writeSync", .handle = on_descriptor_write},
    {.script = INSPECT_SCRIPT, .function = "format"},
    {.script = INSPECT_SCRIPT, .function = "formatWithOptions"},
    {.script = INSPECT_SCRIPT, .function = "inspect"},
    {0},
};

static void probe_built_in(v8_handle shared_info, const void *context)
{
    const struct probe *probe = context;
    struct isolate *isolate = v8_current_isolate();
    char name[PROBE_NAME_SIZE];
    if (strcmp(probe_name_of(shared_info, name), probe->function) != 0)
        return;
    if (probe->handle) {
        probe_install(shared_info, probe->handle);
    } else if (thread.formatter_count < MOST_FORMATTERS) {
        thread.formatters[thread.formatter_count++] = v8_global(isolate, shared_info);
        flood(debug_of(isolate), shared_info, true);
    }
}

void log_calls_note_script(v8_handle script)
{
    if (!thread.has_started)
        return;
    HANDLE_SCOPE(v8_current_isolate());
    char name[SCRIPT_NAME_SIZE];
    outside_enter();
    js_copy(script_name(script), name, sizeof name);
    const struct probe *probe = image->sought.size ? send_probes : built_in_probes;
    for (; probe->script; probe++)
        if (strcmp(name, probe->script) == 0)
            built_ins_each_function(script, probe_built_in, probe);
    outside_leave();
}

void log_calls_start(void)
{
    if (!probes_are_supported() || !built_ins_can_be_listed())
        return;
    thread.has_started = true;
    counter_start();
    if (image->sought.size) {
        node_sends_start();
    } else {
        probes_on_compile = on_compile;
        serializer_on_message = image->dyed_texts.size ? dyeing_note_message : NULL;
        consoles_watch(ALL_METHODS, on_console_method);
    }
    outside_enter();
    built_ins_each_script(log_calls_note_script);
    outside_leave();
}
