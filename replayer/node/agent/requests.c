// What a parked process does.
#include "recorder/node/agent/start.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/endings.h"
#include "replayer/node/agent/exception_guard.h"

struct isolate *debugged;

// False if the order lets the program run.
static bool answer(struct message order, const void *data)
{
    HANDLE_SCOPE(debugged);
    if (!inspector_session() && (order.type == ORDER_TRACE_CALLS || order.type == ORDER_TRACE_PATH))
        report_and_exit(REPORT_ENDED); // it runs none of the user's code
    if (order.type != ORDER_RUN_NEAR && order.type != ORDER_RUN_LEG)
        inspector_require();
    switch ((enum order)order.type) {
    case ORDER_INSPECT:
        inspector_send(data, order.size);
        break;
    case ORDER_FRAMES:
        report_frames();
        break;
    case ORDER_STACK:
        report_stack();
        break;
    case ORDER_LOCATE:
        report_location();
        break;
    case ORDER_FOLLOW_TESTS:
        lineage_follow(data, order.size / sizeof(struct test_switch));
        break;
    case ORDER_INTEREST:
        report_interest();
        break;
    case ORDER_FIND_LOCAL:
        report_local(data);
        break;
    case ORDER_AIM:
        report_subject(data, order.a);
        break;
    case ORDER_SAY:
        say_here(data);
        break;
    case ORDER_HIDE_RUNTIME:
        hide_runtime();
        break;
    case ORDER_TRACK:
        track_subject(data, order.a, (int64_t)order.b);
        break;
    default:
        return false;
    }
    report(REPORT_DONE, 0, 0, NULL, 0);
    return true;
}

static void set_out(struct message order, const void *data)
{
    HANDLE_SCOPE(debugged);
    describe_console(order.type == ORDER_RUN_LEG || (order.type == ORDER_RUN_NEAR && order.b));
    switch ((enum order)order.type) {
    case ORDER_RUN_LEG:
        run_leg(order.a);
        break;
    case ORDER_RUN_NEAR:
        run_near(order.a);
        break;
    case ORDER_RUN_EXACT:
        run_exact(order.a);
        if (order.b)
            watch_positions();
        break;
    case ORDER_RUN_TO_TASK:
        run_to_task((struct task){order.a, order.b}, order.size > 0);
        break;
    case ORDER_RUN_TO_SAYING:
        run_to_saying(order.a);
        break;
    case ORDER_FOLLOW:
        follow_call(data);
        break;
    case ORDER_SEEK:
        seek_position(order.a);
        observe_blocks(NULL);
        run_until(current_block() + 1);
        break;
    case ORDER_WALK:
        walk_positions(order.b, data, order.size / sizeof(struct function_id));
        run_until(order.a);
        break;
    case ORDER_WALK_USER:
        walk_user_positions();
        run_until(order.a);
        break;
    case ORDER_SCAN:
        scan_for_pauses(order.b, order.size ? *(const uint64_t *)data : 0);
        allow_optimizers(HOLD_FOR_DEBUGGER);
        run_until(order.a);
        break;
    case ORDER_SAMPLE:
        start_sampling();
        park();
        break;
    case ORDER_TRACE_CALLS:
        trace_calls();
        break;
    case ORDER_TRACE_PATH:
        trace_path();
        break;
    case ORDER_PAUSE:
        pause_here(order.a);
        break;
    default:
        diverge("order %u is unknown", order.type);
    }
}

uint64_t debugger_enter(void)
{
    stopwatch_pause();
    outside_enter();
    fibers_freeze(true);
    return counter_suspend();
}

void debugger_leave(uint64_t suspended)
{
    counter_resume(suspended);
    fibers_freeze(false);
    outside_leave();
    stopwatch_resume();
}

void park(void)
{
    GUARD_EXCEPTIONS;
    outside_enter();
    activity_end();
    stop_visiting();
    watch_blocks();
    struct place place = current_place();
    report(REPORT_PARKED, 0, 0, &place, sizeof place);

    const void *data;
    struct message order;
    uint64_t suspended = debugger_enter();
    do
        order = next_order(&data);
    while (answer(order, data));
    debugger_leave(suspended);
    stopwatch_pause();
    set_out(order, data);
    stopwatch_resume();
    outside_leave();
}

void javascript_begins(void)
{
    endings_start();
    if (self.id != image->thread)
        return;
    debugged = v8_current_isolate();
    clock_start();
    outside_enter();
    inspector_attach();
    outside_leave();
    park();
}
