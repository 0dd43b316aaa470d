// Evaluates the conditions of breakpoints in a scout, which must go on as if it had not.
#include "replayer/agent/fibers.h"
#include "replayer/node/debugger.h"

#include <sys/wait.h>

enum way { NOT_A_CONDITION, WITHOUT_EFFECTS, IN_A_COPY };

NODE_FUNCTION(bool, is_truthy, v8_handle, struct isolate *);

bool stepping;

static enum way way;
static bool refused;

NODE_HOOK(v8_handle, evaluate_in_frame, struct isolate *isolate, int frame, int inlined,
          v8_handle source, bool without_effects)
{
    if (way != IN_A_COPY) {
        v8_handle value = real_evaluate_in_frame(isolate, frame, inlined, source,
                                                 without_effects || way == WITHOUT_EFFECTS);
        refused = !value;
        return value;
    }
    long copy = fork_privately();
    if (copy == 0) {
        v8_handle value = real_evaluate_in_frame(isolate, frame, inlined, source, false);
        kernel_call(SYS_exit_group, value && is_truthy(value, isolate));
    }
    int status = 0;
    if (copy < 0 || kernel_call(SYS_wait4, copy, &status, 0, NULL) != copy)
        diverge("no process could be made to evaluate a breakpoint's condition");
    bool holds = WIFEXITED(status) && WEXITSTATUS(status) == 1;
    return v8_local(isolate, (v8_object)holds << SMI_SHIFT);
}

// V8's guard against side effects is far cheaper than a fork, but it clears a step in progress.
NODE_HOOK(bool, check_breakpoint, void *debug, v8_handle breakpoint, bool at_entry)
{
    outside_enter();
    fibers_freeze(true);
    uint64_t suspended = counter_suspend();
    way = stepping ? IN_A_COPY : WITHOUT_EFFECTS;
    refused = false;
    bool hit = real_check_breakpoint(debug, breakpoint, at_entry);
    if (refused) {
        way = IN_A_COPY;
        hit = real_check_breakpoint(debug, breakpoint, at_entry);
    }
    way = NOT_A_CONDITION;
    counter_resume(suspended);
    fibers_freeze(false);
    outside_leave();
    return hit;
}
