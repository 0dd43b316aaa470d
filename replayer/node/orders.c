// What a parked process does.
#include "recorder/node/start.h"
#include "replayer/agent/fibers.h"
#include "replayer/node/debugger.h"

struct isolate *debugged;

static void report_function(v8_handle shared_info, void *context)
{
    (void)context;
    struct function_id id = id_of_function(shared_info);
    report(REPORT_FUNCTIONS, 0, 0, &id, sizeof id);
}

// False if the order lets the program run.
static bool answer(struct message order, const void *data)
{
    HANDLE_SCOPE(debugged);
    if (order.type != ORDER_RUN_NEAR)
        inspector_require();
    if (order.type == ORDER_INSPECT)
        inspector_send(data, order.size);
    else if (order.type == ORDER_FUNCTIONS)
        each_function_on_stack(report_function, NULL);
    else
        return false;
    report(REPORT_DONE, 0, 0, NULL, 0);
    return true;
}

static void set_out(struct message order, const void *data)
{
    HANDLE_SCOPE(debugged);
    switch ((enum order)order.type) {
    case ORDER_RUN_NEAR:
        run_near(order.a);
        break;
    case ORDER_RUN_EXACT:
        run_exact(order.a);
        break;
    case ORDER_RUN_TO_EVENT:
        run_to_event(order.a);
        break;
    case ORDER_SEEK:
        seek_position(order.a);
        run_until(current_block() + 1);
        break;
    case ORDER_WALK:
        walk_positions(order.b, data, order.size / sizeof(struct function_id));
        run_until(order.a);
        break;
    case ORDER_SCAN:
        scan_for_pauses(order.b);
        allow_optimizers(HOLD_FOR_DEBUGGER);
        run_until(order.a);
        break;
    case ORDER_PAUSE:
        pause_here(order.a);
        break;
    default:
        diverge("order %u is unknown", order.type);
    }
}

// Whatever the debugger does is outside, and is not counted.
void park(void)
{
    struct place place = current_place();
    report(REPORT_PARKED, 0, 0, &place, sizeof place);
    outside_enter();
    fibers_freeze(true);
    uint64_t suspended = counter_suspend();

    const void *data;
    struct message order;
    do
        order = next_order(&data);
    while (answer(order, data));

    counter_resume(suspended);
    set_out(order, data);
    fibers_freeze(false);
    outside_leave();
}

void javascript_begins(void)
{
    if (self.id != image->thread)
        return;
    debugged = v8_current_isolate();
    clock_start();
    outside_enter();
    inspector_attach();
    outside_leave();
    park();
}
