// Chooses what is traced when, and ends the flow with the goal's statement.
//
// Far from the goal only the user's functions are traced. One that gets hot is dropped, and V8 may
// then optimise it. Where it comes to code that has never run, V8 goes back to the interpreter, and
// that frame is traced up to the end of a loop. Each function has a new allowance from the start of
// the goal's test. Near the goal all code is traced, and none is optimised.
#include "replayer/node/agent/flow/state.h"

#include <stdlib.h>
#include <string.h>

enum zone { ZONE_EARLY, ZONE_TEST, ZONE_NEAR, ZONE_GOAL, ZONES };

// These are in blocks. A test is near the goal as a whole, unless it is longer than the first.
enum { LONGEST_WHOLE_TEST = 200000, NEAR_BLOCKS = 100000, LONGEST_STATEMENT = 2000000 };

// A function may take `steps` while the flow has fewer than `lean_from` operations, then
// `lean_steps`, and none from `full_from` on.
static const struct allowance {
    uint32_t steps, lean_from, lean_steps, full_from;
} allowances[ZONES] = {
    [ZONE_EARLY] = {.steps = 20000, .lean_from = 500000, .lean_steps = 1000, .full_from = 1000000},
    [ZONE_TEST] = {.steps = 200000, .lean_from = 1400000, .lean_steps = 2000, .full_from = 1800000},
    [ZONE_NEAR] = {.steps = 1000000,
                   .lean_from = 2800000,
                   .lean_steps = 5000,
                   .full_from = 3200000},
    [ZONE_GOAL] = {.steps = 200000,
                   .lean_from = 3500000,
                   .lean_steps = 5000,
                   .full_from = UINT32_MAX},
};

// A hot function that V8 has still not optimised after this many is left alone.
enum { MOST_WATCHED_STEPS = 3000000 };

NODE_FUNCTION(v8_handle, returned_value, void *);

static enum zone zone;
static struct moment goal_moment;
static uint64_t last_block; // or 0 if the flow ends with the statement
static char *expression;    // or NULL
static struct flow_goal goal;
static const struct activation *goal_frame; // once the goal is reached

// What is to be done at certain blocks, in their order.
static struct milestone {
    uint64_t block;
    void (*reach)(void);
    bool needs_v8; // so it is done at an interrupt, which comes a little later
} milestones[ZONES];

static size_t milestone_count, next_milestone;

static void send_flow(void)
{
    before_last_response = before_divergence = NULL;
    if (goal_frame)
        flow_log_send(goal);
}

__attribute__((noreturn)) static void end_flow(void)
{
    send_flow();
    respond_and_exit(RESPONSE_STOPPED);
}

bool zones_want(struct traced_function *function)
{
    if (flow_log_is_full() && !goal_frame)
        refuse("the run does more before that point than a trace has room for");
    if (flow_log_is_full())
        end_flow();
    if (function->is_dropped || function->source || (!function->is_users && zone < ZONE_NEAR))
        return false;
    const struct allowance *allowance = &allowances[zone];
    uint32_t count = flow_log_count();
    uint32_t steps = count < allowance->lean_from ? allowance->steps : allowance->lean_steps;
    if ((count < allowance->full_from && function->steps <= steps) ||
        (!last_block && goal_frame && function == goal_frame->function))
        return true;
    function->is_dropped = true;
    function->drops++;
    activations_drop(function);
    if (function->is_users)
        stretches_note_gap(true);
    return false;
}

bool zones_watch(struct traced_function *function)
{
    return function->is_users && function->instructions && ++function->steps < MOST_WATCHED_STEPS &&
           flow_log_count() < allowances[zone].full_from;
}

// A function that is traced must stay in the interpreter.
NODE_HOOK(void, maybe_optimize, void *manager, v8_object closure, int kind)
{
    if (is_tracing && is_debugged_thread()) {
        const struct traced_function *function = OUTSIDE(function_of(closure));
        if (function->is_users && !function->is_dropped)
            return;
    }
    real_maybe_optimize(manager, closure, kind);
}

void zones_note_statement(const struct activation *frame)
{
    if (frame == goal_frame && !last_block)
        end_flow();
}

void zones_note_exit(const struct activation *frame)
{
    if (frame == goal_frame && !last_block)
        end_flow();
}

static void enter_zone(enum zone next)
{
    zone = next;
    functions_take_up();
    stretches_note_gap(false);
    steps_reconsider();
}

static void enter_test(void)
{
    optimizers_drop_code();
    enter_zone(ZONE_TEST);
}

static void stop_optimizing(void)
{
    OUTSIDE((optimizers_forbid(HOLD_FOR_DEBUGGER), 0));
}

static void come_near(void)
{
    enter_zone(ZONE_NEAR);
}

static v8_object on_long_statement(bool interpreted)
{
    (void)interpreted;
    end_flow();
}

static v8_object stop_looking(bool interpreted)
{
    if (interpreted)
        OUTSIDE((stop_visiting(), 0));
    uint64_t limit = current_block() + LONGEST_STATEMENT;
    bool is_sooner = last_block > current_block() && last_block < limit;
    alarm_set(ALARM_DEBUGGER, is_sooner ? last_block : limit, on_long_statement);
    return 0;
}

// A block may have no position, and then stands for the next one.
static void look_for_goal(struct moment moment, enum position_kind kind)
{
    if (goal_frame || is_before(moment, goal_moment))
        return;
    if (!same_moment(moment, goal_moment) && goal_moment.index)
        respond_and_exit(RESPONSE_STOPPED);
    HANDLE_SCOPE(debugged);
    uint64_t block = current_block();
    struct activation *frame =
        kind == POSITION_PLAIN
            ? steps_catch_up(frames_top(debugged), *returned_value(debug_of(debugged)))
            : innermost;
    if (!frame)
        refuse("the code at that point cannot be traced");
    goal = (struct flow_goal){.first = flow_log_count(), .frame = frame->enter};
    if (expression)
        goal.value = expressions_log(frame, expression);
    goal_frame = frame;
    if (expression)
        end_flow();
    alarm_set(ALARM_DEBUGGER, block + 1, stop_looking);
}

static v8_object on_goal_block(bool interpreted)
{
    if (!interpreted)
        diverge("a block came in code that cannot be stopped there");
    HANDLE_SCOPE(debugged);
    outside_enter();
    enter_zone(ZONE_GOAL);
    visit_positions(look_for_goal, NULL, 0);
    outside_leave();
    return 0;
}

static v8_object on_milestone(bool interpreted);

static void pass_milestones(bool can_call_v8)
{
    for (; next_milestone < milestone_count; next_milestone++) {
        const struct milestone *next = &milestones[next_milestone];
        if (next->block > current_block()) {
            alarm_set(ALARM_DEBUGGER, next->block, on_milestone);
            return;
        }
        if (next->needs_v8 && !can_call_v8)
            interrupt(debugged, next->reach);
        else
            next->reach();
    }
    alarm_set(ALARM_DEBUGGER, goal_moment.block, on_goal_block);
}

static v8_object on_milestone(bool interpreted)
{
    (void)interpreted;
    pass_milestones(false);
    return 0;
}

static uint64_t blocks_before(uint64_t block, uint64_t distance)
{
    return block > distance ? block - distance : 0;
}

static void plan_zones(uint64_t test_block)
{
    uint64_t last = goal_moment.block - 1, margin = layout.interrupt_margin;
    bool is_test_near = test_block && blocks_before(last, LONGEST_WHOLE_TEST) <= test_block;
    uint64_t near =
        is_test_near ? (test_block < last ? test_block : last) : blocks_before(last, NEAR_BLOCKS);
    if (test_block && !is_test_near)
        milestones[milestone_count++] = (struct milestone){
            .block = blocks_before(test_block, margin), .reach = enter_test, .needs_v8 = true};
    milestones[milestone_count++] = (struct milestone){
        .block = blocks_before(near, margin), .reach = stop_optimizing, .needs_v8 = true};
    milestones[milestone_count++] = (struct milestone){.block = near, .reach = come_near};
}

void trace_flow(const struct flow_query *query)
{
    goal_moment = query->goal;
    last_block = query->last_block;
    expression = query->has_expression ? strdup((const char *)(query + 1)) : NULL;
    flow_log_start();
    if (!real_maybe_optimize || !steps_start())
        refuse("this build of Node lacks the symbols with which reprise traces values");
    v8_set_flags(FLAGS_NO_INLINING);
    optimizers_allow(HOLD_FOR_DEBUGGER);
    before_last_response = before_divergence = send_flow;
    plan_zones(query->test_block);
    pass_milestones(true);
}
