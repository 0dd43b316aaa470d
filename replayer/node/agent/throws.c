// An exception meets the user's code when V8 unwinds the stack as far as one of the user's frames.
// That happens for a rejection that an `await` throws too, of which no debugger is told.
#include "replayer/node/agent/listings.h"

#include "recorder/node/agent/tests/values.h"
#include "replayer/node/agent/exception_guard.h"
#include "replayer/node/agent/previews.h"

#include <stdlib.h>

// An exception that is thrown on is known again among this many.
enum { REMEMBERED = 1024 };

// PromiseRejectMessage and PromiseRejectEvent, in v8-promise.h.
struct rejection_message {
    v8_handle promise;
    enum { REJECTED_WITH_NO_HANDLER, HANDLED_AFTER_REJECTION } event;
    v8_handle value;
};

struct met {
    v8_handle exception; // a global handle
    uint64_t number;
    struct listed_throw throw;
    int unhandled; // how many promises have it, and no handler
    bool has_ended_task;
};

NODE_FUNCTION(v8_handle, promise_result, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);

static bool is_listing;
static struct met remembered[REMEMBERED];
static uint64_t met_count, reported_count;

// The last throw that V8 has told of.
static struct {
    v8_handle exception;
    struct listed_throw throw;
    bool is_fresh; // nothing has been unwound since
} last;

// The user's innermost frame in the stack that is being unwound.
static struct {
    v8_handle callee_base; // of the frame above it, or NULL
    uint32_t above, depth;
    bool is_found, can_await;
    struct caller location;
} users;

static struct met *met_numbered(uint64_t number)
{
    return &remembered[number % REMEMBERED];
}

static struct met *find_met(v8_object exception)
{
    for (uint64_t number = met_count; number && met_count - number < REMEMBERED; number--)
        if (*met_numbered(number)->exception == exception)
            return met_numbered(number);
    return NULL;
}

// A message cannot be read while the stack is unwound, so that waits until V8 next checks in.
static void report_waiting(void)
{
    if (reported_count == met_count)
        return;
    HANDLE_SCOPE(debugged);
    uint64_t suspended = debugger_enter();
    while (reported_count < met_count) {
        GUARD_EXCEPTIONS;
        const struct met *met = met_numbered(++reported_count);
        OWNED_TEXT(message);
        text_add_error(&message, met->exception);
        respond_in_two(RESPONSE_THROW, &met->throw, sizeof met->throw, message.data ?: "",
                       message.size + 1);
    }
    debugger_leave(suspended);
}

static void at_throw(v8_handle exception)
{
    report_waiting();
    outside_enter();
    if (last.exception)
        v8_dispose_global(last.exception);
    last.exception = v8_global(debugged, exception);
    last.throw = (struct listed_throw){.how = THROWN_AT_HIT,
                                       .event_offset = event_offset_of(current_block()),
                                       .hit = hit_here(POSITION_THROW)};
    last.is_fresh = true;
    outside_leave();
}

static bool find_users_frame(struct call_frame call, void *context)
{
    (void)context;
    users.depth += users.is_found;
    if (users.is_found)
        return true;
    if (!statements_own_frame(call)) {
        users.callee_base = frame_pointer(call);
        users.above++;
        return true;
    }
    users.is_found = true;
    users.depth = 1;
    users.can_await = !users.above && generator_in(call);
    users.location = caller_at(call, false);
    // An optimised frame may hold the library's function too, and then the handler is not known.
    if (users.callee_base == frame_pointer(call))
        users.callee_base = NULL;
    return true;
}

void throws_before_unwinding(struct isolate *isolate)
{
    if (!is_listing || isolate != debugged)
        return;
    memset(&users, 0, sizeof users);
    if (!is_debugged_thread())
        return;
    HANDLE_SCOPE(debugged);
    outside_enter();
    each_frame(find_users_frame, NULL);
    outside_leave();
}

// The same object from the same place is a new throw, as of an error that is kept in a constant.
static bool is_thrown_on(const struct met *met, const struct listed_throw *throw, bool is_fresh)
{
    if (!met)
        return false;
    bool is_same_place = met->throw.depth == throw->depth &&
                         !memcmp(&met->throw.location, &throw->location, sizeof throw->location);
    if (is_fresh && (!is_object(met->exception) ||
                     met->throw.event_offset.attempt != throw->event_offset.attempt))
        return false;
    return !is_same_place || !(is_fresh || throw->how == THROWN_BY_AWAIT) ||
           met->throw.hit.moment.block == throw->hit.moment.block;
}

static struct listed_throw describe_throw(v8_object exception)
{
    bool is_told = last.exception && *last.exception == exception;
    bool is_by_await = users.can_await && !(is_told && last.is_fresh &&
                                            last.throw.hit.moment.block == current_block());
    struct listed_throw throw = last.throw;
    if (!is_told || is_by_await) {
        struct node_status status = {0};
        describe_task(&status);
        throw = (struct listed_throw){.how = is_by_await ? THROWN_BY_AWAIT : THROWN_IN_BLOCK,
                                      .event_offset = event_offset_of(current_block()),
                                      .hit.moment.block = current_block(),
                                      .task = status.task};
    }
    throw.depth = users.depth;
    throw.location = users.location;
    return throw;
}

void throws_after_unwinding(struct isolate *isolate, v8_object exception)
{
    if (!is_listing || isolate != debugged)
        return;
    bool has_met =
        users.is_found && is_programs_value(exception) &&
        (uintptr_t)users.callee_base < *isolate_word(isolate, layout.isolate_handler_stack);
    if (has_met) {
        outside_enter();
        struct listed_throw throw = describe_throw(exception);
        bool is_fresh = throw.how == THROWN_AT_HIT && last.is_fresh;
        if (!is_thrown_on(find_met(exception), &throw, is_fresh) &&
            met_count - reported_count < REMEMBERED) {
            struct met *met = met_numbered(++met_count);
            if (met->exception)
                v8_dispose_global(met->exception);
            *met = (struct met){
                .exception = v8_global(debugged, &exception), .number = met_count, .throw = throw};
            interrupt(debugged, report_waiting);
        }
        outside_leave();
    }
    last.is_fresh = last.is_fresh && !has_met;
}

// What becomes of it

static void report_fate(const struct met *met)
{
    report_waiting();
    respond_with(
        (struct message){.type = RESPONSE_THROWS_FATE,
                         .fate = {.number = met->number,
                                  .is_uncaught = met->has_ended_task || met->unhandled > 0}},
        NULL, 0);
}

NODE_HOOK(void, trigger_uncaught, struct isolate *isolate, v8_handle error, v8_handle message,
          bool is_from_promise)
{
    struct met *met = is_listing && isolate == debugged && error ? find_met(*error) : NULL;
    if (met) {
        met->has_ended_task = true;
        report_fate(met);
    }
    real_trigger_uncaught(isolate, error, message, is_from_promise);
}

NODE_HOOK(void, note_rejection, struct rejection_message message)
{
    if (is_listing && is_debugged_thread() && message.event <= HANDLED_AFTER_REJECTION) {
        HANDLE_SCOPE(debugged);
        bool is_handled = message.event == HANDLED_AFTER_REJECTION;
        v8_handle value = is_handled ? promise_result(message.promise) : message.value;
        struct met *met = value ? find_met(*value) : NULL;
        // A promise may have been rejected with it before the user's code met it.
        if (met && (met->unhandled || !is_handled)) {
            met->unhandled += is_handled ? -1 : 1;
            report_fate(met);
        }
    }
    real_note_rejection(message);
}

static void do_nothing(void)
{
}

void throws_list(void)
{
    static const struct exit_listener listener = {
        .at_exit = do_nothing, .at_throw = at_throw, .marks_lost = do_nothing};
    is_listing = true;
    listen_for_exits(&listener);
    // Inlining would put a library's handler in one of the user's frames.
    v8_set_flags(FLAGS_NO_INLINING);
    run_near(END_OF_TIME);
}
