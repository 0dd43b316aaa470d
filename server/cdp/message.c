#include "server/cdp/message.h"

#include "base/json_text.h"
#include "replayer/process/requests.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ESCAPE_SIZE = sizeof "\\uFFFF" - 1 };

struct inquiry {
    char *answer;
    struct observer events;
};

// `second` has the digits that may follow the "\ud".
static bool is_surrogate(const char *escape, const char *second)
{
    return strnlen(escape, ESCAPE_SIZE) == ESCAPE_SIZE && escape[0] == '\\' && escape[1] == 'u' &&
           strchr("dD", escape[2]) && strchr(second, escape[3]);
}

json_t *message_parse(const char *text)
{
    static const char high[] = "89abAB", low[] = "cdefCDEF";
    char *copy = copy_text(text);
    for (char *at = copy; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (is_surrogate(at, high) && is_surrogate(at + ESCAPE_SIZE, low))
            at += ESCAPE_SIZE;
        else if (is_surrogate(at, high) || is_surrogate(at, low))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    }
    json_error_t error;
    json_t *json = json_loads(copy, JSON_ALLOW_NUL, &error);
    if (!json && json_error_code(&error) == json_error_numeric_overflow)
        json = json_loads(copy, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    free(copy);
    return json;
}

char *request_text(const char *method, json_t *params)
{
    return json_finish(json_pack("{si ss so*}", "id", 0, "method", method, "params", params));
}

int int_member(const json_t *object, const char *name)
{
    enum { FARTHEST = 1 << 30 }; // so that a sum of two still fits
    double number = json_number_value(json_object_get(object, name));
    return (int)fmax(-FARTHEST + 1, fmin(number, FARTHEST - 1));
}

bool flag_member(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

struct spot spot_of(const json_t *location)
{
    return (struct spot){int_member(location, "lineNumber"), int_member(location, "columnNumber")};
}

const char *string_member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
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
