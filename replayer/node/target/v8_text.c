#include "replayer/node/target/v8_text.h"

#include <stdlib.h>
#include <string.h>

static const char object_key[] = "\"objectId\":\"";

json_t *v8_text_member(const char *message, const char *name)
{
    char *key = format_text("\"%s\":", name);
    const char *found = strstr(message, key);
    json_t *value =
        found ? json_loads(found + strlen(key), JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, NULL)
              : NULL;
    free(key);
    return value;
}

char *v8_text_allow_restarts(const char *event)
{
    static const char refusal[] = "\"canBeRestarted\":false",
                      consent[] = "\"canBeRestarted\": true"; // of the same length
    char *copy = copy_text(event);
    for (char *at = strstr(copy, refusal); at; at = strstr(at, refusal))
        memcpy(at, consent, sizeof consent - 1);
    return copy;
}

char *v8_text_add_parameter(const char *event, const char *name, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    int kept = (int)(strlen(event) - strlen("}}"));
    char *longer = format_text("%.*s,\"%s\":%s}}", kept, event, name, text ?: "null");
    free(text);
    return longer;
}

bool v8_text_has_same_frames(const char *event, const char *other)
{
    const char *end = strstr(event, "],\"reason\":");
    return end && strncmp(event, other, (size_t)(end - event) + 1) == 0;
}

char *v8_text_set_timestamp(const char *event, double milliseconds)
{
    static const char key[] = ",\"timestamp\":";
    const char *at = strstr(event, key);
    if (!at)
        return copy_text(event);
    const char *rest = at + 1 + strcspn(at + 1, ",}");
    return format_text("%.*s%s%.4f%s", (int)(at - event), event, key, milliseconds, rest);
}

// Gives the start of the next id, or NULL.
static const char *next_object(const char *text)
{
    const char *key = strstr(text, object_key);
    return key ? key + strlen(object_key) : NULL;
}

static char *rename_objects(const char *text, const char *prefix, bool numbers)
{
    struct buffer out = {0};
    size_t index = 0;
    for (const char *id = next_object(text); id; id = next_object(text)) {
        char *name = numbers ? format_text("%s%zu", prefix, index++) : copy_text(prefix);
        buffer_append(&out, text, (size_t)(id - text));
        buffer_append(&out, name, strlen(name));
        free(name);
        text = numbers ? strchrnul(id, '"') : id;
    }
    buffer_append(&out, text, strlen(text));
    return (char *)out.data;
}

char *v8_text_prefix_objects(const char *message, const char *prefix)
{
    return rename_objects(message, prefix, false);
}

char *v8_text_number_objects(const char *message, const char *prefix)
{
    return rename_objects(message, prefix, true);
}

void v8_text_list_objects(const char *message, text_list *ids)
{
    for (const char *id = next_object(message); id; id = next_object(id))
        ARRAY_PUSH(ids, format_text("%.*s", (int)strcspn(id, "\""), id));
}
