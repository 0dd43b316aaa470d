// Notes which functions run in each segment of the first pass, and which ones the debugger could
// pause in. A search can then skip each segment in which none of those ran.
#include "recorder/node/agent/heap.h"
#include "recorder/node/agent/tests/probes.h"
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/consoles.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/http_probes.h"
#include "replayer/node/agent/log_calls.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct stack {
    struct frame_position {
        struct function_id function;
        int instruction;
        int is_own; // It is no bool, so that the struct has no padding to compare.
    } * frames;     // innermost first
    size_t count, capacity;
};

NODE_FUNCTION(int, script_id, v8_handle);

static struct activity happened, interest;
static struct stack stack_at_start;
static bool in_segment;
static int first_counted_script = INT_MAX;

bool is_in_segment(void)
{
    return in_segment;
}

void note_activity(uint32_t bit)
{
    activity_add(&happened, bit);
}

static void note_function(v8_object shared_info, v8_object closure, v8_object slot)
{
    (void)slot;
    note_activity(activity_of(id_of_function(&shared_info)));
    if (!activity_has(&happened, ACTIVITY_OWN_CODE) && statements_own_function(closure))
        note_activity(ACTIVITY_OWN_CODE);
}

static bool add_frame(struct call_frame call, void *context)
{
    struct stack *stack = context;
    if (stack->count == stack->capacity) {
        stack->capacity = 2 * stack->count + 1;
        stack->frames = realloc(stack->frames, stack->capacity * sizeof *stack->frames);
    }
    if (!stack->frames)
        abort();
    stack->frames[stack->count++] =
        (struct frame_position){.function = id_of_function(call.shared_info),
                                .instruction = instruction_of(call),
                                .is_own = statements_own_frame(call)};
    return true;
}

void activity_begin(void)
{
    in_segment = true;
    happened = (struct activity){0};
    note_activity(ACTIVITY_ANY);
    after_collection = forget_seen_functions;
    observe_new_functions(note_function);
}

// A function can run on after a call returns without beginning a block, so such functions are noted
// here. One has not run if it is still in the same call, with the same frames below it.
static void note_moved_frames(const struct stack *before, const struct stack *after)
{
    size_t still = 0;
    while (still + 1 < before->count && still + 1 < after->count &&
           !memcmp(&before->frames[before->count - 1 - still],
                   &after->frames[after->count - 1 - still], sizeof(struct frame_position)))
        still++;
    for (size_t i = 0; i + still < before->count; i++) {
        note_activity(activity_of(before->frames[i].function));
        if (before->frames[i].is_own)
            note_activity(ACTIVITY_OWN_CODE);
    }
}

void activity_end(void)
{
    if (!in_segment)
        return;
    in_segment = false;
    observe_blocks(NULL);
    after_collection = NULL;
    HANDLE_SCOPE(debugged);
    struct stack stack = {0};
    each_frame(add_frame, &stack);
    note_moved_frames(&stack_at_start, &stack);
    free(stack_at_start.frames);
    stack_at_start = stack;
    respond(RESPONSE_ACTIVITY, &happened, sizeof happened);
}

// Returns whether a function can run without counting a block. Code from a start-up snapshot counts
// none. Nor does a block begin where a generator is resumed for the first time or inside `yield*`,
// or where a module's body starts.
bool is_elusive(v8_handle script, v8_handle shared_info, bool is_on_stack)
{
    enum function_kind kind = kind_of_function(shared_info);
    return script_id(script) < first_counted_script || kind == KIND_GENERATOR ||
           (!is_on_stack && kind == KIND_MODULE);
}

NODE_HOOK(void, after_compile, void *debug, v8_handle script)
{
    real_after_compile(debug, script);
    if (image->purpose == TO_AMEND && self.in_program)
        probes_note_script(script);
    if (image->purpose == TO_LIST_LOGS)
        log_calls_note_script(script);
    http_probes_note_script(script);
    consoles_look();
    if (!debugged || self.id != image->thread || !self.in_program)
        return;
    if (first_counted_script == INT_MAX)
        first_counted_script = script_id(script);
    probes_note_script(script);
    statements_note_script(script);
}

static THREAD_LOCAL v8_handle script_of_breakpoint; // set until the breakpoint's function is known

static THREAD_LOCAL bool is_for_program;
static THREAD_LOCAL struct map program_breakpoints; // by id

NODE_HOOK(void *, break_for_agent, void *location, void *agent, void *id, void *script,
          void *condition, int line, int column)
{
    is_for_program = !is_our_agent(agent);
    real_break_for_agent(location, agent, id, script, condition, line, column);
    is_for_program = false;
    return location;
}

bool is_programs_breakpoint(v8_handle breakpoint)
{
    return !debugged || self.id != image->thread ||
           map_get(&program_breakpoints,
                   (uintptr_t)smi_value(*field_of(*breakpoint, BREAKPOINT_ID)));
}

NODE_HOOK(bool, break_in_script, void *debug, v8_handle script, v8_handle condition, int *offset,
          int *id)
{
    script_of_breakpoint = script;
    bool set = real_break_in_script(debug, script, condition, offset, id);
    if (set && is_for_program)
        map_put(&program_breakpoints, (uintptr_t)*id, &program_breakpoints);
    if (set && script_of_breakpoint) // The breakpoint is in WebAssembly.
        activity_add(&interest, ACTIVITY_ANY);
    script_of_breakpoint = NULL;
    return set;
}

NODE_HOOK(void, break_in_function, struct isolate *isolate, v8_handle debug_info, int offset,
          v8_handle breakpoint)
{
    v8_handle function = field_of(*debug_info, DEBUG_INFO_SHARED);
    bool elusive = !script_of_breakpoint || is_elusive(script_of_breakpoint, function, false);
    if (!probes_own_breakpoint(breakpoint))
        activity_add(&interest, elusive ? ACTIVITY_ANY : activity_of(id_of_function(function)));
    script_of_breakpoint = NULL;
    real_break_in_function(isolate, debug_info, offset, breakpoint);
}

NODE_HOOK(void, break_on_exception, void *debug, int kind, bool pause)
{
    if (pause)
        activity_add(&interest, ACTIVITY_THROW);
    real_break_on_exception(debug, kind, pause);
}

void pause_on_exceptions(bool pause)
{
    real_break_on_exception(debug_of(debugged), BREAK_ON_CAUGHT, pause);
    real_break_on_exception(debug_of(debugged), BREAK_ON_UNCAUGHT, pause);
}

void report_interest(void)
{
    activity_add(&interest, ACTIVITY_DEBUGGER);
    respond(RESPONSE_ACTIVITY, &interest, sizeof interest);
}
