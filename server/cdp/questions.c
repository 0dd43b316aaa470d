// Questions about scripts and values.
#include "server/cdp/connection.h"

#include <stdlib.h>

static void pass_on_answer(struct cdp *cdp, char *answer, const struct error *error)
{
    if (answer)
        cdp_send(cdp, answer);
    else
        cdp_refuse(cdp, CDP_FAILED, error->text);
    free(answer);
}

void cdp_ask_scripts(struct cdp *cdp, const json_t *params)
{
    struct error error;
    if (cdp_inspector(cdp))
        pass_on_answer(cdp, debugger_ask_scripts(cdp->debugger, &cdp->request, &error), &error);
    else
        cdp_render_answer(cdp, params);
}

static void pass_on_event(void *context, const char *event)
{
    struct cdp *cdp = context;
    if (cdp->has_runtime || !starts_with(event, "{\"method\":\"Runtime."))
        cdp_send(cdp, event);
}

void cdp_ask_present(struct cdp *cdp, const json_t *params)
{
    struct error error;
    cdp->request.on_event = pass_on_event;
    cdp->request.console_time = cdp_console_time;
    cdp->request.context = cdp;
    if (cdp_inspector(cdp))
        pass_on_answer(cdp, debugger_ask_present(cdp->debugger, &cdp->request, &error), &error);
    else
        cdp_render_answer(cdp, params);
}

// While the user types, the same text comes as a preview, which must have no effects.
static bool is_typed_by_user(const json_t *params)
{
    const char *group = string_member(params, "objectGroup");
    return (text_is(group, "console") || text_is(group, "node-inspect")) &&
           !flag_member(params, "throwOnSideEffect");
}

json_t *cdp_command_result(const struct console_command *command)
{
    json_t *value = command->text
                        ? json_pack("{ss so}", "type", "string", "value", json_text(command->text))
                        : json_pack("{ss}", "type", "undefined");
    return command->has_failed ? cdp_render_exception(value) : json_pack("{so}", "result", value);
}

void cdp_evaluate(struct cdp *cdp, const json_t *params)
{
    struct console_command command;
    cdp->request.opens_console = is_typed_by_user(params);
    if (!cdp->request.opens_console ||
        !console_command_run(cdp->debugger, string_member(params, "expression"),
                             cdp_frame(cdp, params), &command)) {
        cdp_ask_present(cdp, params);
        return;
    }
    if (command.asks_why)
        cdp_run_why_command(cdp, &command);
    else
        cdp_reply(cdp, cdp_command_result(&command));
    console_command_finish(cdp->debugger, &command);
}
