// The debugger's console, as Runtime.consoleAPICalled.
#include "base/clock.h"
#include "server/cdp/connection.h"

#include <math.h>
#include <stdlib.h>

// DevTools sorts entries by their time, and drops one that has the time of an earlier one.
double cdp_console_time(void *context)
{
    struct cdp *cdp = context;
    cdp->console_ms = fmax(cdp->console_ms + 1.0 / 256, (double)wall_ms());
    return cdp->console_ms;
}

// Takes `arguments`, and `more`, which has further parameters or is NULL.
static void send_call(struct cdp *cdp, const char *method, json_t *arguments, json_t *more)
{
    json_t *params = json_pack(
        "{so so si sf}", "type", json_text(text_is(method, "warn") ? "warning" : method), "args",
        arguments, "executionContextId", MAIN_CONTEXT, "timestamp", cdp_console_time(cdp));
    if (more)
        json_object_update_new(params, more);
    cdp_emit(cdp, "Runtime.consoleAPICalled", params);
}

static json_t *one_string(const char *text)
{
    return json_pack("[{ss so}]", "type", "string", "value", json_text(text));
}

// A console ends each entry with a new line, so `endsLine` says whether the program did.
static void send_write(struct cdp *cdp, const struct console_entry *entry)
{
    bool ends_line = entry->size && entry->text[entry->size - 1] == '\n';
    char *text = text_without_nuls(entry->text, entry->size - ends_line);
    send_call(cdp, "log", one_string(text),
              json_pack("{ss sb}", "stream", entry->kind == ENTRY_STDERR ? "stderr" : "stdout",
                        "endsLine", ends_line));
    free(text);
}

static json_t *arguments_of(struct debugger *debugger, const struct console_entry *entry)
{
    const struct target *target = debugger_target(debugger);
    if (target->ops->inspector)
        return target->ops->inspector->entry_arguments(entry);
    value_list values = debugger_entry_arguments(debugger, entry);
    json_t *arguments = cdp_render_values(&values);
    value_list_free(&values);
    return arguments;
}

static json_t *stack_trace_of(const struct target *target, struct location location)
{
    const struct code *code = scripts_code(&target->scripts, location.script);
    if (!code)
        return NULL;
    json_t *frame = inspector_location_json(location);
    json_object_update_new(frame,
                           json_pack("{ss so}", "functionName", "", "url", json_text(code->url)));
    return json_pack("{s{s[o]}}", "stackTrace", "callFrames", frame);
}

void cdp_console_entry(void *context, const struct console_entry *entry)
{
    struct cdp *cdp = context;
    const struct target *target = debugger_target(cdp->debugger);
    if (entry->kind == ENTRY_STDOUT || entry->kind == ENTRY_STDERR)
        send_write(cdp, entry);
    else
        send_call(cdp, entry->method, arguments_of(cdp->debugger, entry),
                  stack_trace_of(target, entry->location));
}

void cdp_console_cleared(void *cdp, bool only_shrinks)
{
    send_call(cdp, "clear", one_string("console.clear"),
              json_pack("{sb}", "onlyShrinks", only_shrinks));
}

void cdp_console_note(void *cdp, const char *method, const char *text)
{
    send_call(cdp, method, one_string(text), NULL);
}

// The client that has asked for the evaluation gets the inspector's own event instead.
void cdp_console_printed(void *context, const char *method, const value_list *values)
{
    struct cdp *cdp = context;
    if (!cdp->request.on_event)
        send_call(cdp, method, cdp_render_values(values), NULL);
}
