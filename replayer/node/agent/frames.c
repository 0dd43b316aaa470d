// Reads the JavaScript stack.
#include "recorder/node/agent/heap.h"
#include "recorder/node/agent/tests/detached_maps.h"
#include "recorder/node/agent/tests/probes.h"
#include "recorder/node/versions/v8_bytecode.h"
#include "recorder/syscalls/marks.h"
#include "replayer/node/agent/debugger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_FRAMES_SHOWN = 20, CALLERS_SHOWN = 200, NAME_SIZE = 4096 };

NODE_FUNCTION(v8_handle, summary_script, void *);
NODE_FUNCTION(int, summary_offset, void *);
NODE_FUNCTION(int, summary_source, void *);
NODE_FUNCTION(int, summary_statement, void *);
NODE_FUNCTION(v8_handle, debug_info_of, void *, v8_handle);
NODE_FUNCTION(struct break_location, break_location, v8_handle, void *);

NODE_FUNCTION(v8_handle, capture_stack, struct isolate *, int, int);
NODE_FUNCTION(int, stack_size, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame, v8_handle, struct isolate *, unsigned);
NODE_FUNCTION(v8_handle, stack_frame_function, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame_script, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame_file, v8_handle);
NODE_FUNCTION(int, stack_frame_script_id, v8_handle);
NODE_FUNCTION(struct text_location, stack_frame_location, v8_handle);
NODE_FUNCTION(v8_handle, script_name, v8_handle);
NODE_FUNCTION(int, script_id, v8_handle);
NODE_FUNCTION(v8_handle, function_script_name, v8_handle);
NODE_FUNCTION(struct text_location, script_location, v8_handle, int);

void each_frame(frame_visitor *visit, void *context)
{
    frames_walk(debugged, 0, visit, context);
}

static bool count_frame(struct call_frame call, void *depth)
{
    (void)call;
    return ++*(uint32_t *)depth;
}

// V8's own count includes the builtins that its compilers have inlined.
uint32_t stack_depth(void)
{
    HANDLE_SCOPE(debugged);
    uint32_t depth = 0;
    each_frame(count_frame, &depth);
    return depth;
}

static bool note_frame(struct call_frame call, void *found)
{
    (void)call;
    *(bool *)found = true;
    return false;
}

bool has_frames(void)
{
    HANDLE_SCOPE(debugged);
    bool found = false;
    each_frame(note_frame, &found);
    return found;
}

int instruction_of(struct call_frame call)
{
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    return summary_offset(summary);
}

v8_object script_of_function(v8_object shared_info)
{
    v8_object script = *field_of(shared_info, layout.shared_script);
    return *field_of(script, DEBUG_INFO_SHARED) == shared_info
               ? *field_of(script, DEBUG_INFO_SCRIPT)
               : script;
}

struct exact_function exact_function_of(v8_handle shared_info)
{
    v8_object script = is_script_function(shared_info) ? script_of_function(*shared_info) : 0;
    int flags = layout.shared_parameter_count + FLAGS_AFTER_PARAMETER_COUNT;
    return (struct exact_function){.id = id_of_function(shared_info),
                                   .script = script ? script_id(&script) : 0,
                                   .kind = *(uint32_t *)field_of(*shared_info, flags) &
                                           FUNCTION_KIND_MASK};
}

bool is_exact_function(v8_handle shared_info, struct exact_function function)
{
    if (!same_function(id_of_function(shared_info), function.id))
        return false;
    struct exact_function own = exact_function_of(shared_info);
    return own.script == function.script && own.kind == function.kind;
}

v8_object generator_in(struct call_frame call)
{
    struct span interpreter = node_spans[SYMBOL_interpreter_entry];
    if (*((v8_handle *)call.frame)[FRAME_PC_ADDRESS] - interpreter.start >= interpreter.size)
        return 0;
    v8_handle base = frame_pointer(call);
    for (v8_handle slot = base + FIRST_REGISTER_SLOT; slot >= stack_pointer(call); slot--)
        if (abs(type_of(*slot) - layout.async_function_type) <= GENERATOR_TYPE_DISTANCE &&
            *field_of(*slot, GENERATOR_FUNCTION) == base[FUNCTION_SLOT] &&
            *field_of(*slot, GENERATOR_CONTINUATION) == smi_of(GENERATOR_EXECUTING))
            return *slot;
    return 0;
}

// A generator's saved registers start out undefined, and a suspension saves at least the generator
// itself there.
bool has_been_suspended(v8_object generator)
{
    v8_object registers = *field_of(generator, GENERATOR_REGISTERS);
    for (uint32_t i = 0; i < length_of(registers); i++)
        if (*item_of(registers, i) != *v8_undefined(debugged))
            return true;
    return false;
}

static enum owner owner_of_name(const char *script)
{
    return strncmp(script, "node:", strlen("node:")) == 0 ? OWNER_RUNTIME
           : strstr(script, "/node_modules/")             ? OWNER_LIBRARY
                                                          : OWNER_USER;
}

enum owner owner_of(v8_handle script)
{
    char name[NAME_SIZE];
    return owner_of_name(v8_text(v8_current_isolate(), script_name(script), name, NAME_SIZE));
}

enum owner owner_of_function(v8_handle shared_info)
{
    char name[NAME_SIZE];
    return owner_of_name(js_copy(function_script_name(shared_info), name, sizeof name));
}

static bool describe_top(struct call_frame call, void *context)
{
    struct position *position = context;
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    position->owner = owner_of(summary_script(summary));
    if (position->kind == POSITION_THROW)
        return false;
    position->function = id_of_function(call.shared_info);
    position->statement = summary_statement(summary);
    position->source = summary_source(summary);
    position->instruction = summary_offset(summary);
    position->hidden = is_hidden(call.shared_info);
    if (position->kind != POSITION_PLAIN)
        return false;
    int type = break_location(debug_info_of(debug_of(debugged), call.shared_info), call.frame).type;
    position->hidden |= type < BREAK_IN_SLOT; // Newer V8 reaches a `debugger` statement twice.
    if (type == BREAK_AT_RETURN || type == BREAK_AT_SUSPEND)
        position->kind = type == BREAK_AT_RETURN ? POSITION_RETURN : POSITION_SUSPEND;
    return false;
}

// Fills in what the top frame says. An empty script has no frame of its own here.
void describe_position(struct position *position)
{
    HANDLE_SCOPE(debugged);
    position->hidden = position->kind != POSITION_THROW;
    if (position->kind == POSITION_THROW ||
        is_script_function(shared_info_in(frames_top(debugged))))
        each_frame(describe_top, position);
}

struct listing {
    uint32_t depth, top;
};

static bool report_frame(struct call_frame call, void *context)
{
    struct listing *listing = context;
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    v8_handle script = summary_script(summary);
    struct node_frame frame;
    memset(&frame, 0, sizeof frame); // Its padding is sent too.
    frame.function = exact_function_of(call.shared_info);
    frame.depth = listing->depth--;
    frame.hidden = is_hidden(call.shared_info);
    frame.owner = owner_of(script);
    frame.elusive = is_elusive(script, call.shared_info, true);
    v8_object generator = frame.depth == listing->top ? generator_in(call) : 0;
    frame.resumed = generator && has_been_suspended(generator);
    frame.awaits = type_of(generator) == layout.async_function_type;
    respond(RESPONSE_FRAME, &frame, sizeof frame);
    return true;
}

void report_frames(void)
{
    uint32_t depth = stack_depth();
    each_frame(report_frame, &(struct listing){depth, depth});
}

static void report_caller(enum node_response_type type, v8_handle frame)
{
    char names[2 * NAME_SIZE];
    size_t size = strlen(v8_text(debugged, stack_frame_function(frame), names, NAME_SIZE)) + 1;
    size += strlen(v8_text(debugged, stack_frame_script(frame), names + size, NAME_SIZE)) + 1;
    struct text_location location = stack_frame_location(frame);
    respond_with((struct message){.type = type,
                                  .caller = {.script = (uint64_t)stack_frame_script_id(frame),
                                             .line = location.line,
                                             .column = location.column}},
                 names, size);
}

struct caller innermost_caller(void)
{
    v8_handle stack = capture_stack(debugged, 1, STACK_DETAILED);
    if (!stack_size(stack))
        return (struct caller){0};
    v8_handle frame = stack_frame(stack, debugged, 0);
    struct text_location location = stack_frame_location(frame);
    return (struct caller){
        .script = stack_frame_script_id(frame), .line = location.line, .column = location.column};
}

void report_location(void)
{
    v8_handle stack = capture_stack(debugged, 1, STACK_DETAILED);
    if (!stack_size(stack) || !probes_are_supported())
        return;
    v8_handle frame = stack_frame(stack, debugged, 0);
    struct text_location location = stack_frame_location(frame);
    char *file = v8_copy_text(debugged, stack_frame_file(frame), NAME_SIZE);
    char *map_url = detached_maps_url_of_frame(frame);
    mark_make(&(struct new_mark){.file = file,
                                 .map_url = map_url,
                                 .line = location.line + 1,
                                 .column = location.column + 1});
    free(map_url);
    free(file);
}

enum owner owner_of_frame(struct call_frame call)
{
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    return owner_of(summary_script(summary));
}

void describe_location(struct call_frame call, char *text, size_t room)
{
    void *summary[SUMMARY_WORDS];
    char name[NAME_SIZE];
    summarize_call(summary, call);
    v8_text(debugged, script_name(summary_script(summary)), name, NAME_SIZE);
    if ((size_t)snprintf(text, room, "%s:%d", basename(name), caller_at(call, false).line + 1) >=
        room)
        *text = 0;
}

struct caller caller_at(struct call_frame call, bool at_its_start)
{
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    v8_handle script = summary_script(summary);
    struct text_location location = script_location(
        script, at_its_start ? id_of_function(call.shared_info).start : summary_source(summary));
    return (struct caller){
        .script = script_id(script), .line = location.line, .column = location.column};
}

// Says whether a test runner's frame comes before any of the user's.
static bool is_runners_stack(v8_handle stack)
{
    char script[NAME_SIZE];
    for (int i = 0; i < stack_size(stack); i++) {
        v8_text(debugged, stack_frame_script(stack_frame(stack, debugged, (unsigned)i)), script,
                NAME_SIZE);
        if (probes_is_runner_script(script))
            return true;
        if (*script && owner_of_name(script) == OWNER_USER)
            return false;
    }
    return false;
}

// Node's own frames on top are left out. If there is no description, the last of them gives its
// name.
void report_callers(const char *description, bool is_await)
{
    HANDLE_SCOPE(debugged);
    char name[NAME_SIZE] = "", script[NAME_SIZE];
    v8_handle stack = capture_stack(debugged, CALLERS_SHOWN, STACK_DETAILED);
    if (is_runners_stack(stack)) {
        respond(RESPONSE_BY_RUNNER, NULL, 0);
        return;
    }
    if (is_await && stack_size(stack))
        report_caller(RESPONSE_AWAITER, stack_frame(stack, debugged, 0));
    int at = is_await;
    for (; at < stack_size(stack); at++) {
        v8_handle frame = stack_frame(stack, debugged, (unsigned)at);
        if (owner_of_name(v8_text(debugged, stack_frame_script(frame), script, NAME_SIZE)) !=
            OWNER_RUNTIME)
            break;
        v8_text(debugged, stack_frame_function(frame), name, NAME_SIZE);
    }
    description = description ? description : name;
    respond(RESPONSE_CALLER, description, strlen(description) + 1);
    for (; at < stack_size(stack); at++)
        report_caller(RESPONSE_CALLER, stack_frame(stack, debugged, (unsigned)at));
}

static const char *text_of(struct isolate *isolate, v8_handle string, char name[NAME_SIZE])
{
    return *v8_text(isolate, string, name, NAME_SIZE) ? name : "<anonymous>";
}

bool is_runtime_script(v8_handle script)
{
    char name[NAME_SIZE];
    return !*v8_text(debugged, script_name(script), name, NAME_SIZE) ||
           owner_of_name(name) == OWNER_RUNTIME;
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
