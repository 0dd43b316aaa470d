// Marks the errors that nothing caught, and that therefore ended a thread.
#include "recorder/node/agent/tests/tests.h"

NODE_HOOK(void, report_uncaught, void *agent, v8_handle error, v8_handle message)
{
    if (probes_can_work()) {
        HANDLE_SCOPE(v8_current_isolate());
        outside_enter();
        tests_note_error(NULL, NULL, error, NULL);
        outside_leave();
    }
    real_report_uncaught(agent, error, message);
}

// A Worker offers the error to the program's listeners, and if there are none, sends it to its
// parent.
static void on_uncaught_in_worker(struct probed_call call)
{
    tests_hold_error(call_argument(call, 0));
}

static void on_sending(struct probed_call call)
{
    tests_confirm_error(call_argument(call, 0));
}

const struct probe uncaught_probes[] = {
    {WORKER_SCRIPT, WORKER_ON_UNCAUGHT, on_uncaught_in_worker},
    {ERROR_SERDES_SCRIPT, ERROR_SERDES_SERIALIZE, on_sending},
    {0},
};
