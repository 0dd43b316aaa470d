// What the server itself says to clients.
#include "base/clock.h"
#include "base/json_text.h"
#include "server/cdp/session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAIN_CONTEXT = 1 };

struct client *client_of(struct session *session, uint64_t id)
{
    struct client *client = session->clients.items;
    while (client->id != id)
        client++;
    return client;
}

void send_text(struct session *session, uint64_t id, const char *text)
{
    const struct client *client = client_of(session, id);
    if (client->adapter)
        client->hear(client->adapter, text);
    else
        listener_send(session->listener, id, text, strlen(text));
}

void send_json(struct session *session, uint64_t client, json_t *message)
{
    char *text = json_finish(message);
    send_text(session, client, text);
    free(text);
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

// DevTools sorts entries by their time, and drops one that it has had with the same.
double console_time(struct session *session)
{
    return (session->console_ms = fmax(session->console_ms + 1.0 / 256, (double)wall_ms()));
}

void tell_console(struct session *session, uint64_t client, json_t *params)
{
    json_object_set_new(params, "executionContextId", json_integer(MAIN_CONTEXT));
    json_object_set_new(params, "timestamp", json_real(console_time(session)));
    send_json(session, client,
              json_pack("{ss so}", "method", "Runtime.consoleAPICalled", "params", params));
}

json_t *console_line(const char *type, const char *text)
{
    return json_pack("{ss s[{ss so}]}", "type", type, "args", "type", "string", "value",
                     json_text(text));
}

void tell_consoles(struct session *session, const char *type, const char *text)
{
    ARRAY_EACH (client, &session->clients)
        if (client->has_runtime)
            tell_console(session, client->id, console_line(type, text));
}

void complain(struct session *session, const char *text)
{
    char *line = format_text("reprise: %s", text);
    session->options->on_trouble(text);
    tell_consoles(session, "error", line);
    free(line);
}
