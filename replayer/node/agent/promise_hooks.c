// For each `await`, V8 makes a spare promise if promise hooks or a debugger are on. So a replay has
// spares that the recording lacked. If the program turns hooks on while such an `await` waits, they
// must not hear of it: they would run more often, and Node would give the spare an async id.
#include "recorder/node/agent/heap.h"
#include "replayer/node/agent/debugger.h"

enum { BEFORE, AFTER, SETTLED, HOOK_KINDS };

static const v8_object HIDDEN = PROMISE_UNUSED_FLAG;

// Stored points count the blocks of the hooks, so older tapes keep the calls that they had.
enum { RULES_WITH_HIDDEN_PROMISES = 2 };

typedef void native_function(const struct callback_info *);

NODE_FUNCTION(v8_handle, make_function, v8_handle, native_function *, v8_handle, int, int, int);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, call_from_outside, v8_handle, v8_handle, v8_handle, int, v8_handle *);

static THREAD_LOCAL bool has_hooks;
static THREAD_LOCAL v8_handle hooks[HOOK_KINDS]; // Node gives all of its contexts the same hooks.

bool hides_spare_promises(struct isolate *isolate)
{
    return isolate == debugged || image->purpose == TO_LIST_EXCHANGES;
}

void hide_spare_promise(v8_object promise)
{
    if (!has_hooks)
        *field_of(promise, PROMISE_FLAGS) |= HIDDEN;
}

static void pass_on(int kind, const struct callback_info *info)
{
    v8_handle promise = callback_arguments(info);
    if (!hooks[kind] || (*field_of(*promise, PROMISE_FLAGS) & HIDDEN))
        return;
    struct isolate *isolate = v8_current_isolate();
    HANDLE_SCOPE(isolate);
    call_from_outside(v8_local(isolate, *hooks[kind]), current_context(isolate),
                      v8_undefined(isolate), 1, &promise);
}

static void on_before(const struct callback_info *info)
{
    pass_on(BEFORE, info);
}

static void on_after(const struct callback_info *info)
{
    pass_on(AFTER, info);
}

static void on_settled(const struct callback_info *info)
{
    pass_on(SETTLED, info);
}

// Wraps a hook in a native function, which stack traces leave out.
static v8_handle filter(v8_handle context, int kind, v8_handle hook, native_function *function)
{
    if (hooks[kind])
        v8_dispose_global(hooks[kind]);
    hooks[kind] = hook ? v8_global(v8_current_isolate(), hook) : NULL;
    return hook ? make_function(context, function, NULL, 1, NOT_A_CONSTRUCTOR, HAS_SIDE_EFFECTS)
                : NULL;
}

NODE_HOOK(void, set_promise_hooks, v8_handle context, v8_handle init, v8_handle before,
          v8_handle after, v8_handle settled)
{
    has_hooks = init || before || after || settled;
    if (hides_spare_promises(v8_current_isolate()) && tape_has_rules(RULES_WITH_HIDDEN_PROMISES)) {
        before = filter(context, BEFORE, before, on_before);
        after = filter(context, AFTER, after, on_after);
        settled = filter(context, SETTLED, settled, on_settled);
    }
    real_set_promise_hooks(context, init, before, after, settled);
}
