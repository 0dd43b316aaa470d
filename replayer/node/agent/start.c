// Node's small parts of the interface in replaying.h.
#include "recorder/node/agent/start.h"
#include "recorder/node/agent/hooks.h"
#include "recorder/node/agent/overflows.h"
#include "recorder/node/agent/preemption.h"
#include "recorder/node/agent/shared_memory.h"
#include "recorder/node/agent/termination.h"
#include "replayer/agent/replaying.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/endings.h"
#include "replayer/node/agent/log_calls.h"
#include "replayer/node/agent/user_calls.h"

static const char *guess_cause(void)
{
    return shared_memory_may_race()
               ? "The cause is not known. A guess is a race on a SharedArrayBuffer, since threads "
                 "share one. Such a race replays if it is recorded with --counted."
               : NULL;
}

void runtime_begin(void)
{
    for (int i = 0; i < image->module_count; i++)
        kernel_call(SYS_close, FIRST_MODULE_FD + i);
    const char *fault = node_begin(&node_image_of(image)->map, &always_trap);
    if (fault)
        diverge("%s", fault);
    guess_divergence_cause = guess_cause;
    watch_for_endless_code();
    if (image->runs_on)
        endings_prepare();
    tape_settings(false);
}

bool runtime_answers(struct call *call)
{
    (void)call;
    return false;
}

void note_event_over(uint64_t sequence)
{
    (void)sequence;
    if (image->purpose == TO_LIST_LOGS)
        log_calls_note_event();
    if (image->purpose == TO_LIST_EXCHANGES)
        user_calls_note_event();
    overflows_follow_tape();
    preemption_follow_tape();
    if (!endings_await_full_heap())
        termination_if_due();
}

void tape_yield(void)
{
    if (!endings_await_full_heap())
        termination_if_due();
}
