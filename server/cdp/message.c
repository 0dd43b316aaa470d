#include "server/cdp/message.h"

#include "base/json_text.h"
#include "replayer/node/protocol.h"
#include "replayer/process/requests.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct inquiry {
    char *answer;
    struct observer events;
};

char *request_text(const char *method, json_t *params)
{
    return json_finish(json_pack("{si ss so*}", "id", 0, "method", method, "params", params));
}

struct spot spot_of(const json_t *location)
{
    return (struct spot){int_member(location, "lineNumber"), int_member(location, "columnNumber")};
}

// V8 always writes a message's id or method first, with no spaces.
static const char *after(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

bool is_event(const char *text, const char *method)
{
    return after(after(after(text, "{\"method\":\""), method), "\"");
}

bool is_error_reply(const char *text)
{
    const char *id = after(text, "{\"id\":");
    return !id || after(id + strspn(id, "-0123456789"), ",\"error\"");
}

static void sort_message(void *context, struct message report, const void *data)
{
    struct inquiry *inquiry = context;
    if (report.type != RESPONSE_INSPECTOR)
        return;
    if (after(data, "{\"id\":") && !inquiry->answer)
        inquiry->answer = copy_text(data);
    else if (inquiry->events.handle)
        inquiry->events.handle(inquiry->events.context, report, data);
}

bool inspect(struct replica *replica, const char *request, char **answer, struct observer events,
             struct error *error)
{
    struct inquiry inquiry = {NULL, events};
    enum outcome outcome =
        replica_request(replica, (struct message){REQUEST_INSPECT, strlen(request)}, request,
                        (struct observer){sort_message, &inquiry}, error);
    *answer = outcome == OUTCOME_DONE ? inquiry.answer : NULL;
    if (outcome == OUTCOME_DONE)
        return true;
    free(inquiry.answer);
    return replica_fail_unexpected(outcome, error);
}

bool instruct(struct replica *replica, const char *request, struct error *error)
{
    char *answer;
    bool done = inspect(replica, request, &answer, (struct observer){0}, error);
    free(answer);
    return done;
}
