// Answers reprise's requests while the process is parked, and sets the program running again.
#include "recorder/node/agent/start.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/node/agent/coverage.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/endings.h"
#include "replayer/node/agent/exception_guard.h"
#include "replayer/node/agent/http_probes.h"
#include "replayer/node/agent/listings.h"
#include "replayer/node/agent/log_calls.h"

struct isolate *debugged;

// Returns false if the request is one that lets the program run.
static bool answer(struct message request, const void *data)
{
    HANDLE_SCOPE(debugged);
    if (!inspector_session() &&
        (request.type == REQUEST_COUNT_STATEMENTS || request.type == REQUEST_LIST_THROWS ||
         request.type == REQUEST_TRACE_CALLS || request.type == REQUEST_TRACE_PATH))
        respond_and_exit(RESPONSE_ENDED); // It runs none of the user's code.
    if (request.type != REQUEST_RUN_NEAR && request.type != REQUEST_RUN_SEGMENT)
        inspector_require();
    switch ((enum node_request_type)request.type) {
    case REQUEST_INSPECT:
        inspector_send(data, request.size);
        break;
    case REQUEST_FRAMES:
        report_frames();
        break;
    case REQUEST_STACK:
        report_stack();
        break;
    case REQUEST_OUTER_VALUE:
        report_outer_value(data, request.frame);
        break;
    case REQUEST_SET_TIMES:
        evaluation_clock_set_spans(data, request.size / sizeof(struct time_span));
        break;
    case REQUEST_LOCATE:
        report_location();
        break;
    case REQUEST_FOLLOW_TESTS:
        lineage_follow(data, request.size / sizeof(struct test_switch));
        break;
    case REQUEST_INTEREST:
        report_interest();
        break;
    case REQUEST_FIND_LOCAL:
        report_local(data);
        break;
    case REQUEST_FIND_TARGET:
        report_target(data, request.frame);
        break;
    case REQUEST_LOG_HERE:
        evaluate_logpoint(data);
        break;
    case REQUEST_HIDE_RUNTIME:
        hide_runtime();
        break;
    case REQUEST_TRACK:
        track_target(data, request.track.until, (int64_t)request.track.clock);
        break;
    default:
        return false;
    }
    respond(RESPONSE_DONE, NULL, 0);
    return true;
}

static void resume_as_requested(struct message request, const void *data)
{
    HANDLE_SCOPE(debugged);
    describe_console(request.type == REQUEST_RUN_SEGMENT ||
                     (request.type == REQUEST_RUN_NEAR && request.run_near.describes_console));
    switch ((enum node_request_type)request.type) {
    case REQUEST_RUN_SEGMENT:
        run_segment(request.run.milliseconds);
        break;
    case REQUEST_RUN_NEAR:
        run_near(request.run_near.until);
        break;
    case REQUEST_RUN_EXACT:
        run_exact(request.run_exact.until);
        if (request.run_exact.watches_positions)
            watch_positions();
        break;
    case REQUEST_RUN_TO_TASK:
        run_to_task((struct task){request.task.series, request.task.number}, request.size > 0);
        break;
    case REQUEST_RUN_TO_ENTRY:
        run_to_console_entry(request.index);
        break;
    case REQUEST_LIST_CHANGES:
        changes_list(data);
        break;
    case REQUEST_LIST_THROWS:
        throws_list();
        break;
    case REQUEST_FOLLOW:
        follow_call(data);
        break;
    case REQUEST_SEEK:
        seek_position(request.index);
        observe_blocks(NULL);
        run_until(current_block() + 1);
        break;
    case REQUEST_WALK:
        walk_positions(request.walk.deepest, data, request.size / sizeof(struct exact_function));
        run_until(request.walk.until);
        break;
    case REQUEST_WALK_USER:
        walk_user_positions();
        run_until(request.walk.until);
        break;
    case REQUEST_WALK_STATEMENTS:
        statements_walk();
        run_until(request.walk.until);
        break;
    case REQUEST_SCAN:
        scan_for_pauses(request.scan.mode, request.size ? *(const uint64_t *)data : 0);
        optimizers_allow(HOLD_FOR_DEBUGGER);
        run_until(request.scan.until);
        break;
    case REQUEST_SAMPLE:
        start_sampling();
        park();
        break;
    case REQUEST_TRACE_CALLS:
        trace_calls();
        break;
    case REQUEST_TRACE_PATH:
        trace_path();
        break;
    case REQUEST_COUNT_STATEMENTS:
        coverage_start(data);
        break;
    case REQUEST_WATCH_PROMISES:
        pending_watch(request.run.until);
        break;
    case REQUEST_FLOW:
        trace_flow(data);
        break;
    case REQUEST_PAUSE:
        pause_here(request.describes_pause);
        break;
    default:
        diverge("request %u is unknown", request.type);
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
    struct replica_status place = current_status();
    respond(RESPONSE_PARKED, &place, sizeof place);

    const void *data;
    struct message request;
    uint64_t suspended = debugger_enter();
    do
        request = request_receive(&data);
    while (answer(request, data));
    debugger_leave(suspended);
    stopwatch_pause();
    resume_as_requested(request, data);
    stopwatch_resume();
    outside_leave();
}

void javascript_begins(void)
{
    endings_start();
    if (image->purpose == TO_LIST_LOGS)
        log_calls_start();
    if (image->purpose == TO_LIST_EXCHANGES)
        http_probes_start();
    if (self.id != image->thread)
        return;
    debugged = v8_current_isolate();
    clock_start();
    outside_enter();
    inspector_attach();
    console_start();
    outside_leave();
    park();
}
