// Evaluates the conditions of breakpoints during a search, which must go on as if they had not run.
// A condition is first tried under V8's guard against side effects. If that refuses it, it runs in
// a fork.
#include "recorder/node/agent/heap.h"
#include "recorder/node/agent/tests/probes.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/exception_guard.h"
#include "replayer/node/agent/failed_conditions.h"
#include "replayer/node/agent/previews.h"

#include <stdlib.h>
#include <string.h>

enum { HITS_PER_PROGRESS = 256, LONGEST_CONDITION = 1 << 20 };

enum way { NOT_A_CONDITION, WITHOUT_EFFECTS, IN_A_COPY };

// A copy that dies gives the first.
enum verdict { IS_FALSE, IS_TRUE, HAS_THROWN };

NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_truthy, v8_handle, struct isolate *);

bool stepping;

static enum way way;
static bool refused;
static uint64_t block_of_hit;

struct condition {
    struct isolate *isolate;
    int frame, inlined;
    v8_handle source;
};

static v8_handle (*real_evaluate_in_frame)(struct isolate *, int, int, v8_handle, bool);

static int holds(void *context)
{
    const struct condition *condition = context;
    v8_handle value = real_evaluate_in_frame(condition->isolate, condition->frame,
                                             condition->inlined, condition->source, false);
    return !value ? HAS_THROWN : is_truthy(value, condition->isolate) ? IS_TRUE : IS_FALSE;
}

static int explain_throw(void *source)
{
    failure_find_and_report(source);
    return 0;
}

static bool holds_in_copy(struct condition *condition)
{
    int verdict = ask_copy(holds, condition);
    if (verdict == HAS_THROWN && failure_is_news(condition->source)) {
        ask_copy(explain_throw, condition->source);
        failure_note_reported(condition->source);
    }
    return verdict == IS_TRUE;
}

// Returns whether the logpoint's own condition has thrown.
static bool report_logpoint(v8_handle source, v8_handle said)
{
    report_logged(source, said);
    v8_handle caught = said && is_array(said) ? v8_local(debugged, items_of_array(*said)[0]) : NULL;
    if (!caught || !is_array(caught))
        return false;
    failure_report(source, v8_local(debugged, items_of_array(*caught)[0]));
    return true;
}

static int log_in_copy(void *context)
{
    const struct condition *condition = context;
    return report_logpoint(condition->source,
                           real_evaluate_in_frame(condition->isolate, condition->frame,
                                                  condition->inlined, condition->source, false));
}

// Returns NULL if it has thrown.
static v8_handle run_logpoint(struct condition *condition)
{
    if (way == IN_A_COPY) {
        if (ask_copy(log_in_copy, condition))
            failure_note_reported(condition->source);
        return v8_undefined(condition->isolate);
    }
    v8_handle said = real_evaluate_in_frame(condition->isolate, condition->frame,
                                            condition->inlined, condition->source, true);
    refused = !said;
    if (refused)
        return NULL;
    report_logpoint(condition->source, said);
    return v8_undefined(condition->isolate);
}

static v8_handle evaluate_print(void *context)
{
    const struct condition *condition = context;
    v8_handle value;
    if (way == WITHOUT_EFFECTS && predicate_evaluate(condition->source, &value))
        return value;
    return real_evaluate_in_frame(condition->isolate, condition->frame, condition->inlined,
                                  condition->source, way == WITHOUT_EFFECTS);
}

static v8_handle run_print(struct condition *condition)
{
    if (way == IN_A_COPY) {
        print_in_copy(condition->source, block_of_hit, evaluate_print, condition);
    } else {
        refused = !print_in_place(condition->source, block_of_hit, evaluate_print, condition);
        if (refused)
            return NULL;
    }
    return v8_undefined(condition->isolate);
}

// V8 knows a frame by the low half of its caller's stack pointer.
v8_handle evaluate_in(struct call_frame call, const char *source)
{
    return real_evaluate_in_frame(debugged,
                                  (int)(intptr_t)(frame_pointer(call) + CALLER_STACK_SLOT),
                                  call.inlined, v8_string(debugged, source), false);
}

// V8's guard lets `new Set(iterator)` use up an iterator of the program's.
static bool may_escape_guard(v8_handle source)
{
    char *text = v8_copy_text(debugged, source, LONGEST_CONDITION);
    bool escapes = strstr(text, "new Set");
    free(text);
    return escapes;
}

NODE_HOOK(v8_handle, evaluate_in_frame, struct isolate *isolate, int frame, int inlined,
          v8_handle source, bool without_effects)
{
    if (way == NOT_A_CONDITION)
        return preview_if_marked(
            source, real_evaluate_in_frame(isolate, frame, inlined, source, without_effects));
    if (may_escape_guard(source))
        way = IN_A_COPY;
    struct condition condition = {
        .isolate = isolate, .frame = frame, .inlined = inlined, .source = source};
    if (is_logpoint(source))
        return run_logpoint(&condition);
    if (is_print(source))
        return run_print(&condition);
    v8_handle value;
    bool answered = way == WITHOUT_EFFECTS && predicate_evaluate(source, &value);
    bool must_explain = answered && value && is_smi(*value) && failure_is_news(source);
    // V8's own guard is far cheaper than a fork, but it clears a step in progress.
    if (!must_explain && (answered || (way == WITHOUT_EFFECTS && !stepping))) {
        value = answered ? value : real_evaluate_in_frame(isolate, frame, inlined, source, true);
        refused = !value;
        return value;
    }
    return v8_local(isolate, (v8_object)holds_in_copy(&condition) << SMI_SHIFT);
}

NODE_HOOK(bool, check_breakpoint, void *debug, v8_handle breakpoint, bool at_entry)
{
    static unsigned hits;
    if (probes_own_breakpoint(breakpoint))
        return false;
    if (is_programs_breakpoint(breakpoint))
        return real_check_breakpoint(debug, breakpoint, at_entry);
    GUARD_EXCEPTIONS;
    block_of_hit = current_block();
    if (++hits % HITS_PER_PROGRESS == 0 && !is_in_segment()) {
        respond_with((struct message){.type = RESPONSE_PROGRESS, .progress.tick = block_of_hit},
                     NULL, 0);
        responses_flush();
    }
    uint64_t suspended = debugger_enter();
    way = WITHOUT_EFFECTS;
    refused = false;
    bool hit = real_check_breakpoint(debug, breakpoint, at_entry);
    if (refused) {
        way = IN_A_COPY;
        hit = real_check_breakpoint(debug, breakpoint, at_entry);
    }
    way = NOT_A_CONDITION;
    debugger_leave(suspended);
    return hit;
}
