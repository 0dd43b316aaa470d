#include "server/cdp/message.h"

#include "replayer/errands.h"

#include <stdlib.h>
#include <string.h>

struct inquiry {
    char *answer;
    struct observer events;
};

json_t *message_parse(const char *text)
{
    char *copy = copy_text(text);
    for (char *at = copy; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (at[1] == 'u' && strnlen(at, 6) == 6 && strchr("dD", at[2]) &&
            !strchr("01234567", at[3]))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    json_t *json = json_loads(copy, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    free(copy);
    return json;
}

const char *string_member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

// V8 always writes a message's id or method first, with no spaces.
static const char *after(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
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
    if (report.type != REPORT_INSPECTOR)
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
    enum outcome outcome = replica_order(replica, (struct message){ORDER_INSPECT, strlen(request)},
                                         request, (struct observer){sort_message, &inquiry}, error);
    *answer = outcome == OUTCOME_DONE ? inquiry.answer : NULL;
    if (outcome == OUTCOME_DONE)
        return true;
    free(inquiry.answer);
    return fail_unexpected(outcome, error);
}

bool instruct(struct replica *replica, const char *request, struct error *error)
{
    char *answer;
    bool done = inspect(replica, request, &answer, (struct observer){0}, error);
    free(answer);
    return done;
}
