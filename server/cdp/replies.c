// What the server itself says to clients.
#include "server/cdp/session.h"
#include "server/json_text.h"
#include "store/clock.h"

#include <stdlib.h>
#include <string.h>

enum { MAIN_CONTEXT = 1 };

struct client *client_of(struct session *session, const struct request *request)
{
    struct client *client = session->clients.items;
    while (client->id != request->client)
        client++;
    return client;
}

void send_text(struct session *session, uint64_t client, const char *text)
{
    listener_send(session->listener, client, text, strlen(text));
}

void send_json(struct session *session, uint64_t client, json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    if (text)
        send_text(session, client, text);
    free(text);
    json_decref(message);
}

void reply(struct session *session, const struct request *request, json_t *result)
{
    send_json(session, request->client, json_pack("{sI so}", "id", request->id, "result", result));
}

void reply_empty(struct session *session, const struct request *request)
{
    reply(session, request, json_object());
}

void reply_error(struct session *session, const struct request *request, int code, const char *text)
{
    send_json(session, request->client,
              json_pack("{sI s{si so}}", "id", request->id, "error", "code", code, "message",
                        json_text(text)));
}

void tell_debuggers(struct session *session, const char *event)
{
    ARRAY_EACH (client, &session->clients)
        if (client->debugging && client->released)
            send_text(session, client->id, event);
}

void tell_consoles(struct session *session, const char *type, const char *text)
{
    ARRAY_EACH (client, &session->clients)
        if (client->has_runtime)
            send_json(session, client->id,
                      json_pack("{ss s{ss s[{ss so}] si sf}}", "method", "Runtime.consoleAPICalled",
                                "params", "type", type, "args", "type", "string", "value",
                                json_text(text), "executionContextId", MAIN_CONTEXT, "timestamp",
                                (double)wall_ms()));
}
