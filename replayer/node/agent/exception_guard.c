#include "replayer/node/agent/exception_guard.h"

#include "replayer/node/agent/debugger.h"

NODE_FUNCTION(void, begin_catching, void *, struct isolate *);
NODE_FUNCTION(void, end_catching, void *);
NODE_FUNCTION(void, capture_messages, void *, bool);

static v8_handle pending_message(void)
{
    return isolate_word(debugged, layout.isolate_pending_message);
}

void exception_guard_begin(struct exception_guard *guard)
{
    guard->pending_message = v8_global(debugged, pending_message());
    begin_catching(guard->try_catch, debugged);
    // With --abort-on-uncaught-exception, V8 aborts where it would make a message.
    capture_messages(guard->try_catch, false);
}

void exception_guard_end(struct exception_guard *guard)
{
    end_catching(guard->try_catch);
    *pending_message() = *guard->pending_message;
    v8_dispose_global(guard->pending_message);
}
