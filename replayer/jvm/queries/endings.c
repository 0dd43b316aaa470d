// Reads from a JVM's tapes whether it exited by itself, and whether a debugger told it to.
#include "replayer/jvm/queries/queries.h"
#include "replayer/run/tapes.h"

struct tape_reading {
    int status;
    bool has_shut_down, has_handled_signal;
};

static void note_event(void *context, const struct event *event)
{
    struct tape_reading *reading = context;
    reading->has_shut_down |= event->kind == EVENT_LAST_WORDS;
    reading->has_handled_signal |=
        event->kind == EVENT_SIGNAL && event_field(event, 0).integer == reading->status - SIGNALLED;
}

static void note_request(void *context, const struct protocol_message *request)
{
    struct ending_signs *signs = context;
    if (!signs->by_debugger && request->from_client &&
        text_is(request->method, "VirtualMachine.Exit"))
        signs->by_debugger = answer_ending(
            "debugger", format_text("ended by %s from %s", request->method, request->peer),
            request->point);
}

bool jvm_query_read_ending(const struct query_scope *scope, struct ending_signs *signs,
                           struct error *error)
{
    const struct process *process = query_scope_process(scope);
    struct tape_reading reading = {.status = process->status};
    if (!tapes_scan_process(scope->reader, process, note_event, &reading, error))
        return false;

    // A JVM that handles a signal exits with the status that the signal would have given it.
    signs->has_exited = reading.has_shut_down && !reading.has_handled_signal;
    return jvm_query_traffic(scope, note_request, signs, error);
}
