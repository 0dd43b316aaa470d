// Counts the positions at which V8 can pause. Every function that runs is flooded with one-shot
// breaks, as for a step, so that V8 calls Debug::Break at each. Our hook takes the call and, unless
// this is the position that is wanted, returns without pausing. V8's own stepping cannot do this:
// where it pauses depends on where the last step began.
#include "recorder/node/agent/sessions.h"
#include "recorder/node/agent/tests/probes.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/exception_guard.h"
#include "replayer/node/agent/log_calls.h"

#include <stdlib.h>
#include <string.h>

enum mode {
    MODE_IDLE,    // the debugger's hooks do nothing
    MODE_SEEK,    // counts up to a position
    MODE_WALK,    // hands each position to a visitor
    MODE_PAUSING, // lets V8 pause at this position
    MODE_SCAN,    // lets V8 decide, and reports where it pauses
};

enum { HITS_COUNTED = 256 }; // how many different positions in a block are told apart

NODE_FUNCTION(void, unwatch_calls, struct isolate *);
NODE_FUNCTION(bool, is_native, void *, v8_handle);
NODE_FUNCTION(void, flood, void *, v8_handle, bool);
NODE_FUNCTION(void, clear_stepping, void *);
NODE_FUNCTION(void, begin_permitting, void *, struct isolate *);
NODE_FUNCTION(void, end_permitting, void *);

static enum mode mode;
static struct moment next_moment;
static uint64_t wanted_index, deepest = UINT32_MAX;
static void (*visitor)(struct moment, enum position_kind);
static enum scan scanning;
static uint64_t first_block_scanned;
static bool describing, flooding, only_user;
static bool hiding_runtime;

static const struct exit_listener *exit_listener;

// The position that V8 is deciding about.
static struct position deciding;
static bool is_deciding;

// The listeners of a program's own debugger run inside its pause, where V8 cannot pause again.
static THREAD_LOCAL int in_program_pause;

// The program's own inspector is evaluating without side effects. V8 has no positions then, since
// it uses the breaks in the bytecode for its checks.
static THREAD_LOCAL bool program_forbids_effects;

// In a walk of certain functions only, `unseen` has those that have not been flooded yet.
static bool selective;
static struct exact_function *unseen;
static size_t unseen_count;

// The program's own debugger is to pause at the next call, as with --inspect-brk.
static THREAD_LOCAL bool program_watches_calls;

NODE_HOOK(void, watch_calls, struct isolate *isolate)
{
    program_watches_calls |= on_tape();
    real_watch_calls(isolate);
}

static void stop_watching_calls(void)
{
    if (!program_watches_calls)
        unwatch_calls(debugged);
}

static bool is_counting(void)
{
    return is_debugged_thread() && (mode == MODE_SEEK || mode == MODE_WALK);
}

// V8 is about to ask whether to skip a `debugger` statement that the program's own debugger gets.
static THREAD_LOCAL bool showing_statement;

// Neither positions nor the program's own pauses may depend on what the user hides.
NODE_HOOK(bool, is_blackboxed, void *debug, v8_handle shared_info)
{
    bool shown = flooding || showing_statement;
    showing_statement = false;
    return !shown && OUTSIDE(real_is_blackboxed(debug, shared_info));
}

// The inspector's own patterns never hide the scripts of Node's start-up snapshot.
NODE_HOOK(bool, user_hides_script, void *debugger, v8_handle script, void *start, void *end)
{
    if (!debugged || self.id != image->thread)
        return real_user_hides_script(debugger, script, start, end);
    GUARD_EXCEPTIONS;
    if (only_user)
        return owner_of(script) != OWNER_USER;
    return (hiding_runtime && is_runtime_script(script)) ||
           real_user_hides_script(debugger, script, start, end);
}

void hide_runtime(void)
{
    hiding_runtime = true;
}

bool is_hidden(v8_handle shared_info)
{
    return hook_is_blackboxed(debug_of(debugged), shared_info);
}

static bool cross_off(v8_handle shared_info)
{
    size_t before = unseen_count;
    for (size_t i = 0; i < unseen_count;) {
        if (is_exact_function(shared_info, unseen[i]))
            unseen[i] = unseen[--unseen_count];
        else
            i++;
    }
    return unseen_count < before;
}

static void flood_if_wanted(v8_handle shared_info)
{
    if (program_forbids_effects || (selective && !cross_off(shared_info)) ||
        (only_user && is_hidden(shared_info)))
        return;
    flooding = true;
    // V8 would look for bytecode that a native function lacks.
    if (!is_native(debug_of(debugged), shared_info))
        flood(debug_of(debugged), shared_info, false);
    flooding = false;
    if (selective && !unseen_count) {
        stop_watching_calls();
        optimizers_allow(HOLD_FOR_DEBUGGER);
    }
}

static bool flood_frame(struct call_frame call, void *context)
{
    (void)context;
    flood_if_wanted(call.shared_info);
    return true;
}

static void begin_counting(enum mode new_mode)
{
    mode = new_mode;
    next_moment = (struct moment){current_block(), 0};
    optimizers_forbid(HOLD_FOR_DEBUGGER);
    real_watch_calls(debugged);
    each_frame(flood_frame, NULL);
}

void seek_position(uint64_t index)
{
    wanted_index = index;
    begin_counting(MODE_SEEK);
}

void visit_positions(void (*visit)(struct moment, enum position_kind),
                     const struct exact_function *only, size_t count)
{
    visitor = visit;
    selective = count > 0;
    if (selective) {
        unseen = malloc(count * sizeof *only);
        if (!unseen)
            abort();
        memcpy(unseen, only, count * sizeof *only);
        unseen_count = count;
    }
    begin_counting(MODE_WALK);
}

void stop_visiting(void)
{
    if (mode != MODE_WALK)
        return;
    mode = MODE_IDLE;
    only_user = selective = false;
    stop_watching_calls();
    clear_stepping(debug_of(debugged));
}

static struct position position_here(struct moment moment, enum position_kind kind, uint32_t depth)
{
    struct position position = {.moment = moment,
                                .event = current_event(),
                                .kind = kind,
                                .depth = depth,
                                .attempt = lineage_attempt()};
    count_scheduled(position.scheduled);
    describe_position(&position);
    return position;
}

// Describes the present position without counting up to it. Its index says how often that same
// position has come in this block, which is above 0 only in code that counts no blocks.
struct position hit_here(enum position_kind kind)
{
    static struct position seen[HITS_COUNTED];
    static size_t count;
    struct position hit =
        position_here((struct moment){.block = current_block()}, kind, stack_depth());
    if (seen->moment.block != hit.moment.block)
        count = 0;
    size_t at = 0;
    while (at < count && !is_hit_of(&seen[at], &hit))
        at++;
    hit.moment.index = at < count ? seen[at].moment.index + 1 : 0;
    if (at < HITS_COUNTED)
        seen[at] = hit;
    count += at == count && at < HITS_COUNTED;
    return hit;
}

static void report_position(struct moment moment, enum position_kind kind)
{
    uint32_t depth = stack_depth();
    if (depth > deepest)
        return;
    struct position position = position_here(moment, kind, depth);
    respond(RESPONSE_POSITION, &position, sizeof position);
}

void walk_positions(uint64_t most_depth, const struct exact_function *only, size_t count)
{
    deepest = most_depth;
    visit_positions(report_position, only, count);
}

void visit_user_positions(void (*visit)(struct moment, enum position_kind))
{
    only_user = true;
    visit_positions(visit, NULL, 0);
}

void walk_user_positions(void)
{
    visit_user_positions(report_position);
}

void scan_for_pauses(enum scan scan, uint64_t first_block)
{
    first_block_scanned = first_block;
    mode = MODE_SCAN;
    scanning = scan;
    stepping = scan == SCAN_STEP;
    if (scan == SCAN_PROGRAM) {
        hide_runtime();
        real_watch_calls(debugged);
    }
}

struct position position_being_decided(void)
{
    return deciding;
}

void pause_here(bool described)
{
    mode = MODE_PAUSING;
    describing = described;
}

void listen_for_exits(const struct exit_listener *listener)
{
    exit_listener = listener;
}

void mark_exits(v8_handle shared_info)
{
    flooding = true;
    flood(debug_of(debugged), shared_info, true);
    flooding = false;
}

// A probe, and the program's own debugger, may have breaks at other positions.
static void note_break(bool is_probed)
{
    if (!exit_listener || !is_debugged_thread() || in_program_pause)
        return;
    struct position position = {.kind = POSITION_PLAIN};
    if (is_probed || sessions_have_debugger()) {
        outside_enter();
        describe_position(&position);
        outside_leave();
        if (position.kind == POSITION_PLAIN)
            return;
    }
    exit_listener->at_exit();
}

NODE_HOOK(v8_object, on_function_call, int count, v8_object *arguments, struct isolate *isolate)
{
    v8_object veto = isolate == debugged ? veto_call(arguments[0]) : 0;
    if (!is_counting() || program_forbids_effects)
        return veto ? veto : real_on_function_call(count, arguments, isolate);
    HANDLE_SCOPE(isolate);
    outside_enter();
    flood_if_wanted(v8_local(isolate, *field_of(arguments[0], layout.function_shared)));
    outside_leave();
    return *v8_undefined(isolate);
}

// Returns whether V8 should get this position too.
static bool reach_position(enum position_kind kind)
{
    if (!is_debugged_thread() || in_program_pause)
        return false;
    // Native code can reject a promise while none of the program's functions is running.
    if (kind == POSITION_THROW && mode != MODE_IDLE && !OUTSIDE(has_frames()))
        return false;
    deciding = (struct position){.moment = {.block = current_block()}, .kind = kind};
    if (mode == MODE_SCAN && scanning <= SCAN_FIRST)
        deciding = OUTSIDE(hit_here(kind));
    if (kind != POSITION_PLAIN)
        note_activity(kind == POSITION_THROW ? ACTIVITY_THROW : ACTIVITY_DEBUGGER);
    if (!is_counting())
        return mode == MODE_SCAN;

    if (next_moment.block != current_block())
        next_moment = (struct moment){current_block(), 0};
    struct moment moment = next_moment;
    next_moment.index++;
    outside_enter();
    (mode == MODE_WALK ? visitor : watch_at)(moment, kind);
    outside_leave();
    if (mode == MODE_SEEK && moment.index == wanted_index)
        park();
    return mode == MODE_PAUSING;
}

// If V8 did pause, a request has changed the mode since. Otherwise there is nothing to pause at.
static void check_paused(void)
{
    if (mode == MODE_PAUSING)
        respond_and_exit(RESPONSE_STOPPED);
}

// Passes a position on to the program's own debugger, if it has one. V8 must not pause for that
// just because we watch calls. If it does pause, it removes our one-shot breaks.
static bool lend_to_program(void)
{
    if (in_program_pause || !sessions_have_debugger())
        return false;
    in_program_pause++;
    if (is_counting())
        stop_watching_calls();
    return true;
}

static void restore_breaks(void)
{
    if (exit_listener && is_debugged_thread())
        exit_listener->marks_lost();
    if (!is_counting())
        return;
    HANDLE_SCOPE(debugged);
    outside_enter();
    real_watch_calls(debugged);
    each_frame(flood_frame, NULL);
    outside_leave();
}

static void take_back_from_program(void)
{
    in_program_pause--;
    restore_breaks();
}

NODE_HOOK(void, forbid_effects, void *debug)
{
    program_forbids_effects |= on_tape();
    real_forbid_effects(debug);
}

NODE_HOOK(void, allow_effects, void *debug)
{
    real_allow_effects(debug);
    if (!on_tape())
        return;
    program_forbids_effects = false;
    if (!in_program_pause)
        restore_breaks();
}

#define AT_POSITION(kind, call)                                                                    \
    do {                                                                                           \
        if (reach_position(kind)) {                                                                \
            is_deciding = true;                                                                    \
            call;                                                                                  \
            is_deciding = false;                                                                   \
            check_paused();                                                                        \
        } else if (lend_to_program()) {                                                            \
            call;                                                                                  \
            take_back_from_program();                                                              \
        }                                                                                          \
    } while (0)

// V8 can pause here without a breakpoint, because calls are being watched.
NODE_HOOK(void, debug_break, void *debug, void *frame, v8_handle function)
{
    bool is_probed = probes_note_break(frame, function);
    if (image->purpose == TO_LIST_LOGS)
        log_calls_note_break(function);
    if (is_probed && inspector_is_answering())
        console_note_evaluated_call(frame);
    note_break(is_probed);

    // V8 would end a step at a probe, even in code that steps pass over.
    if (is_probed && stepping && is_debugged_thread() &&
        is_hidden(field_of(*function, layout.function_shared)))
        return;
    AT_POSITION(POSITION_PLAIN, real_debug_break(debug, frame, function));
}

static v8_object (*real_debugger_statement)(int, v8_object *, struct isolate *);

static v8_object offer_statement(int count, v8_object *arguments, struct isolate *isolate)
{
    showing_statement = (hiding_runtime || only_user) && sessions_have_debugger();
    v8_object result = real_debugger_statement(count, arguments, isolate);
    showing_statement = false;
    return result;
}

NODE_HOOK(v8_object, debugger_statement, int count, v8_object *arguments, struct isolate *isolate)
{
    v8_object result = *v8_undefined(isolate);
    AT_POSITION(POSITION_DEBUGGER, result = offer_statement(count, arguments, isolate));
    return result;
}

static void (*real_on_exception)(void *, v8_handle, v8_handle, int);

static void offer_exception(void *debug, v8_handle exception, v8_handle promise, int type)
{
    if (mode == MODE_PAUSING) {
        clear_stepping(debug);
        pause_on_exceptions(true);
    }
    real_on_exception(debug, exception, promise, type);
}

// V8 forbids JavaScript while it throws a stack overflow, but a debugger needs to run some.
NODE_HOOK(void, on_exception, void *debug, v8_handle exception, v8_handle promise, int type)
{
    void *permission[ALLOW_SCOPE_WORDS];
    bool permits = on_tape();
    if (permits)
        begin_permitting(permission, v8_current_isolate());
    if (image->purpose == TO_FIND_FAILURES && is_in_segment() && is_debugged_thread() &&
        !in_program_pause)
        origins_note_throw(exception);
    if (exit_listener && is_debugged_thread())
        exit_listener->at_throw(exception);
    AT_POSITION(POSITION_THROW, offer_exception(debug, exception, promise, type));
    if (permits)
        end_permitting(permission);
}

// While it pauses at exceptions, V8 also pauses inside a console.assert() that fails. That is no
// position, so only the program's own debugger may.
NODE_HOOK(void, pause_at_assert, void *debugger, int group)
{
    if (sessions_have_debugger())
        real_pause_at_assert(debugger, group);
}

// The arguments of describe_pause.
struct pause {
    void *agent;
    int context;
    v8_handle exception;
    void *breakpoints;
    int exception_type;
    bool uncaught;
    int reasons;
};

// The program's own debugger is told of a pause of ours only if the program goes on from it.
static struct pause unreported_pause;
static THREAD_LOCAL bool program_is_paused; // it paused here in the recording too

static void (*real_describe_pause)(void *, int, v8_handle, void *, int, bool, int);

static void describe(struct pause pause)
{
    unsigned before = program_pauses;
    in_program_pause++;
    real_describe_pause(pause.agent, pause.context, pause.exception, pause.breakpoints,
                        pause.exception_type, pause.uncaught, pause.reasons);
    in_program_pause--;
    program_is_paused |= program_pauses != before;
    program_watches_calls &= !program_is_paused;
}

// Describing the frames is most of what a pause costs, and only a client that inspects them needs
// it. That may run the program's getters, so it is kept off the tape and is not counted.
NODE_HOOK(void, describe_pause, void *agent, int context, v8_handle exception, void *breakpoints,
          int exception_type, bool uncaught, int reasons)
{
    struct pause pause = {.agent = agent,
                          .context = context,
                          .exception = exception,
                          .breakpoints = breakpoints,
                          .exception_type = exception_type,
                          .uncaught = uncaught,
                          .reasons = reasons};
    if (!is_our_agent(agent)) {
        if (mode == MODE_PAUSING)
            unreported_pause = pause;
        else
            describe(pause);
    } else if (mode == MODE_PAUSING && describing) {
        outside_enter();
        uint64_t suspended = counter_suspend();
        defer_scopes(true);
        describe(pause);
        defer_scopes(false);
        counter_resume(suspended);
        outside_leave();
    }
}

static bool mark_top_frame(struct call_frame call, void *context)
{
    (void)context;
    mark_exits(call.shared_info);
    return false;
}

// V8 has removed the breakpoint of a "continue to here" by now, and with it the function's table of
// positions.
static void restore_positions(void)
{
    HANDLE_SCOPE(debugged);
    outside_enter();
    each_frame(mark_top_frame, NULL);
    outside_leave();
}

static void stop_if_shown(struct moment moment, enum position_kind kind)
{
    struct position position =
        position_here((struct moment){.block = moment.block}, kind, stack_depth());
    if (position.hidden || kind == POSITION_THROW)
        return;
    respond(RESPONSE_POSITION, &position, sizeof position);
    respond_and_exit(RESPONSE_STOPPED);
}

// V8 also pauses in WebAssembly, which has no positions. A step then goes on to the next position
// that is shown, and a breakpoint stops in the block that ran last.
static void note_pause_in_scan(void)
{
    if (!is_deciding && scanning >= SCAN_STEP) {
        HANDLE_SCOPE(debugged);
        outside_enter();
        visit_positions(stop_if_shown, NULL, 0);
        outside_leave();
        return;
    }
    if (!is_deciding)
        deciding = (struct position){.moment = {.block = current_block()}};
    if (scanning == SCAN_STEP && deciding.kind == POSITION_PLAIN)
        restore_positions();
    if (scanning > SCAN_FIRST)
        deciding = OUTSIDE(position_here(deciding.moment, deciding.kind, stack_depth()));
    respond(RESPONSE_POSITION, &deciding, sizeof deciding);
    if (scanning == SCAN_SOME && deciding.moment.block >= first_block_scanned)
        run_until(deciding.moment.block + 1);
    else if (scanning > SCAN_SOME)
        respond_and_exit(RESPONSE_STOPPED);
}

// Node's own loop waits for its own clients, so it runs only for a pause that they had.
NODE_HOOK(void, pause_loop, void *client, int group)
{
    bool is_ours = self.id == image->thread && (mode == MODE_PAUSING || mode == MODE_SCAN);
    if (is_ours && mode == MODE_SCAN) {
        note_pause_in_scan();
    } else if (is_ours) {
        if (deciding.kind == POSITION_THROW)
            pause_on_exceptions(false);
        park();
        if (unreported_pause.agent)
            describe(unreported_pause);
    }
    if (is_ours && !program_is_paused)
        return;
    program_is_paused = false;
    in_program_pause++;
    real_pause_loop(client, group);
    in_program_pause--;
}
