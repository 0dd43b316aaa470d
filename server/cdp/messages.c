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

void cdp_reply(struct cdp *cdp, json_t *result)
{
    send_json(cdp, json_pack("{sI so}", "id", cdp->request.id, "result", result));
}

void cdp_reply_empty(struct cdp *cdp, const json_t *params)
{
    (void)params;
    cdp_reply(cdp, json_object());
}

void cdp_refuse(struct cdp *cdp, int code, const char *text)
{
    send_json(cdp, json_pack("{sI s{si so}}", "id", cdp->request.id, "error", "code", code,
                             "message", json_text(text)));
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
