// Sends replies and events, and reads the types that many messages have.
#include "server/cdp/connection.h"

#include <stdlib.h>

void cdp_send(struct cdp *cdp, const char *text)
{
    listener_send(cdp->listener, cdp->client, text, strlen(text));
}

static void send_json(struct cdp *cdp, json_t *message)
{
    char *text = json_finish(message);
    cdp_send(cdp, text);
    free(text);
}

void cdp_emit(struct cdp *cdp, const char *method, json_t *params)
{
    send_json(cdp, json_pack("{ss so}", "method", method, "params", params));
}

void cdp_reply_to(struct cdp *cdp, json_int_t id, json_t *result)
{
    send_json(cdp, json_pack("{sI so}", "id", id, "result", result));
}

void cdp_reply(struct cdp *cdp, json_t *result)
{
    cdp_reply_to(cdp, cdp->request.id, result);
}

void cdp_reply_empty(struct cdp *cdp, const json_t *params)
{
    (void)params;
    cdp_reply(cdp, json_object());
}

void cdp_refuse_to(struct cdp *cdp, json_int_t id, int code, const char *text)
{
    send_json(cdp, json_pack("{sI s{si so}}", "id", id, "error", "code", code, "message",
                             json_text(text)));
}

void cdp_refuse(struct cdp *cdp, int code, const char *text)
{
    cdp_refuse_to(cdp, cdp->request.id, code, text);
}

int cdp_code_of(const struct error *error)
{
    return error->code == ERROR_INVALID ? CDP_BAD_PARAMETERS : CDP_FAILED;
}

void cdp_end_wait(const struct job_waiter *waiter, const void *answer, const struct error *error)
{
    json_int_t id = json_integer_value(waiter->request);
    if (answer)
        cdp_reply_to(waiter->client, id, json_deep_copy(answer));
    else
        cdp_refuse_to(waiter->client, id, cdp_code_of(error), error->text);
}

// An inspector's ids end with a dot and the frame's index. Ours have the thread before that.
struct frame_id cdp_frame(const struct cdp *cdp, const json_t *params)
{
    const char *id = string_member(params, "callFrameId"), *dot = id ? strrchr(id, '.') : NULL;
    if (!dot)
        return debugger_present(cdp->debugger)->top;
    return (struct frame_id){.thread = cdp_inspector(cdp) ? 0 : (int)strtol(id, NULL, 10),
                             .index = strtoul(dot + 1, NULL, 10)};
}
