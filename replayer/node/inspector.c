#include "replayer/node/inspector.h"

#include "base/json_text.h"
#include "replayer/node/protocol.h"
#include "replayer/process/requests.h"

#include <stdlib.h>

struct inquiry {
    char *answer;
    struct observer events;
};

char *inspector_request_text(const char *method, json_t *params)
{
    return json_finish(json_pack("{si ss so*}", "id", 0, "method", method, "params", params));
}

// V8 always writes a message's id or method first, with no spaces.
static const char *after(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

bool inspector_is_event(const char *text, const char *method)
{
    return after(after(after(text, "{\"method\":\""), method), "\"");
}

bool inspector_is_refusal(const char *answer)
{
    const char *id = after(answer, "{\"id\":");
    return !id || after(id + strspn(id, "-0123456789"), ",\"error\"");
}

static void sort_message(void *context, struct message response, const void *data)
{
    struct inquiry *inquiry = context;
    if (response.type != RESPONSE_INSPECTOR)
        return;
    if (after(data, "{\"id\":") && !inquiry->answer)
        inquiry->answer = copy_text(data);
    else if (inquiry->events.handle)
        inquiry->events.handle(inquiry->events.context, response, data);
}

bool inspector_ask(struct replica *replica, const char *request, char **answer,
                   struct observer events, struct error *error)
{
    struct inquiry inquiry = {.events = events};
    enum outcome outcome = replica_request(
        replica, (struct message){.type = REQUEST_INSPECT, .size = strlen(request)}, request,
        (struct observer){.handle = sort_message, .context = &inquiry}, error);
    *answer = outcome == OUTCOME_DONE ? inquiry.answer : NULL;
    if (outcome == OUTCOME_DONE)
        return true;
    free(inquiry.answer);
    return replica_fail_unexpected(outcome, error);
}

bool inspector_tell(struct replica *replica, const char *request, struct error *error)
{
    char *answer;
    bool done = inspector_ask(replica, request, &answer, (struct observer){0}, error);
    free(answer);
    return done;
}

json_t *inspector_result(const char *answer, struct error *error)
{
    json_t *parsed = answer ? json_parse_loosely(answer) : NULL;
    json_t *result = json_incref(json_object_get(parsed, "result"));
    const char *refusal = string_member(json_object_get(parsed, "error"), "message");
    if (!result && refusal)
        fail_as(error, ERROR_INVALID, "%s", refusal);
    else if (!result)
        fail(error, "V8 gave no answer that can be read");
    json_decref(parsed);
    return result;
}
